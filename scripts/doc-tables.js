// Writes the manual's tables from the code, between their markers. With --check it names the stale ones, and writes nothing.
import { readFileSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { NODE_GUARANTEES } from '../dist/checkers/run/sentences.js';
import { GUARANTEES } from '../dist/checkers/zookeeper/sentences.js';
import { commands } from '../dist/cli/commands/index.js';
import { nemeses, workloads } from '../dist/runs/context.js';
import { clientScenarios } from '../dist/scenarios/clients/index.js';
import { scenarios } from '../dist/scenarios/index.js';
import { defects } from '../dist/server/defects/index.js';
import { describeControl, describeFixes } from '../dist/tools/catalog/claims.js';

const code = (text) => `\`${text}\``;
const sentence = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase());
const rowOf = (cells) => `| ${cells.map((cell) => `${cell ?? '-'}`.replaceAll('|', '\\|')).join(' | ')} |\n`;
const table = (heading, rows) => [heading, heading.map(() => '---'), ...rows].map(rowOf).join('');
const summaries = (items) => items.map(({ name, summary }) => [code(name), sentence(summary)]);

function optionTables() {
  const program = new Command();
  for (const register of commands) register(program);
  const help = program.createHelp();
  const rowsOf = (command) =>
    help
      .visibleOptions(command)
      .filter(({ long }) => long !== '--help')
      .map((option) => [code(option.flags), sentence(help.optionDescription(option))]);
  const ofTest = new Set(rowsOf(program.commands[0]).map(String));
  return program.commands
    .map((command, place) => {
      const rows = rowsOf(command);
      const shared = place === 0 ? [] : rows.filter((row) => ofTest.has(String(row)));
      const own = rows.filter((row) => !shared.includes(row));
      const names = shared.map(([flags]) => code(/--[\w-]+/.exec(flags)[0])).join(', ');
      return [
        `### ${command.name()}\n`,
        `${code(`zooquake ${command.name()} ${command.usage()}`)}: ${command.description()}.\n`,
        ...(own.length > 0 ? [table(['Option', 'Meaning'], own)] : []),
        ...(names ? [`As for \`test\`: ${names}.\n`] : []),
      ].join('\n');
    })
    .join('\n');
}

const bugs = (listed) =>
  table(
    ['Bug', 'Symptom', 'Anomaly', 'Shown on', 'Control', 'Fixed in'],
    listed.map((bug) => [
      bug.link ? `[${bug.id}](${bug.link})` : bug.id,
      bug.title,
      code(bug.anomaly),
      bug.affected.client ?? bug.affected.zookeeper ?? 'our own server',
      describeControl(bug),
      describeFixes(bug),
    ]),
  );

const guarantees = {
  ...GUARANTEES,
  ...NODE_GUARANTEES,
  'non-linearizable': "A znode's writes, and the reads that follow a barrier, fit one order that keeps real time.",
};

const TABLES = [
  ['cli', 'options', optionTables()],
  ['catalog', 'server bugs', bugs(scenarios)],
  ['catalog', 'client bugs', bugs(clientScenarios)],
  [
    'guarantees',
    'anomalies',
    table(
      ['Anomaly', 'The guarantee that it breaks'],
      Object.keys(guarantees)
        .sort()
        .map((type) => [code(type), guarantees[type]]),
    ),
  ],
  ['workloads', 'workloads', table(['Workload', 'What it tests'], summaries(workloads))],
  [
    'faults',
    'nemeses',
    table(
      ['Nemesis', 'What it does', 'In `all`'],
      summaries(nemeses).map((row, at) => [...row, nemeses[at].onlyByName ? 'no' : 'yes']),
    ),
  ],
  ['simulation', 'planted defects', table(['Defect', 'Its mistake'], summaries(defects))],
];

/** The formatter pads tables. */
const bare = (text) => text.replace(/\s+|-{3,}/g, '');

for (const [name, marker, content] of TABLES) {
  const page = new URL(`../docs/${name}.md`, import.meta.url);
  const text = readFileSync(page, 'utf8');
  const place = RegExp(`(?<=<!-- ${marker} -->\\n).*(?=<!-- end of ${marker} -->)`, 's');
  if (!place.test(text)) throw new Error(`docs/${name}.md has lost the markers of the table "${marker}".`);
  const fresh = text.replace(place, () => `\n${content}\n`);
  if (bare(fresh) === bare(text)) continue;
  if (process.argv.includes('--check')) {
    console.error(`The table "${marker}" in docs/${name}.md is stale. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else writeFileSync(page, fresh);
}
