// Writes the table of hit rates in docs/figures.md from a store's runs, after making those that the store lacks.
import { readFileSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { interruptSignal } from '../dist/cli/interrupt.js';
import { wholeNumber } from '../dist/cli/run-options.js';
import { NotApplicable } from '../dist/history/input-error.js';
import { runScenario } from '../dist/runs/run.js';
import { scenarios } from '../dist/scenarios/index.js';
import { describeControl, reproduces } from '../dist/tools/catalog/claims.js';
import { storedRuns, withStaging } from '../dist/tools/catalog/staged-runs.js';

const PAGE = new URL('../docs/figures.md', import.meta.url);
const TABLE = /(?<=<!-- hit rates -->\n).*(?=<!-- end of hit rates -->)/s;
const HEADING = [
  'Bug',
  'Affected',
  'Reproduced',
  'Control',
  'Reproduced',
  'Valid',
  'Valid on our server',
  'Median s',
  'Longest s',
];

const { store, runs: wanted } = new Command('npm run catalog --')
  .option('--store <dir>', 'where the runs are kept', 'store/catalog')
  .option('--runs <n>', 'top each side up to this many runs; 0 makes none', wholeNumber, 10)
  .parse()
  .opts();
const signal = interruptSignal();

/** Every stored run counts, however it ended. */
async function series(scenario, options, count) {
  const runs = await storedRuns(scenario, { ...options, store });
  while (runs.length < count) {
    const run = await runScenario(scenario, { ...options, store, signal });
    if (signal.aborted) process.exit(2);
    console.error(`${run.result.verdict}: ${run.result.tested}`);
    runs.push(await withStaging(run));
  }
  return runs;
}

const share = (runs, counts) => (runs.length === 0 ? '-' : `${runs.filter(counts).length}/${runs.length}`);
const isValid = ({ result }) => result.verdict === 'valid';

const rows = [];
for (const scenario of scenarios.filter(({ affected }) => affected.zookeeper)) {
  const affected = await series(scenario, {}, wanted);
  const control = scenario.control ? await series(scenario, { control: true }, wanted) : [];
  const ours = await series(scenario, { target: { kind: 'builtin' } }, Math.min(wanted, 1)).catch((error) => {
    if (error instanceof NotApplicable) return [];
    throw error;
  });
  const seconds = [...affected, ...control].map(({ durationMs }) => durationMs / 1000).sort((a, b) => a - b);
  rows.push([
    scenario.link ? `[${scenario.id}](${scenario.link})` : scenario.id,
    scenario.affected.zookeeper,
    share(affected, ({ result }) => reproduces(scenario, result)),
    describeControl(scenario) ?? '-',
    share(control, ({ result }) => reproduces(scenario, result)),
    share(control, isValid),
    share(ours, isValid),
    ...[seconds[seconds.length >> 1], seconds.at(-1)].map((figure) => figure?.toFixed(1) ?? '-'),
  ]);
}

const table = [HEADING, HEADING.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
writeFileSync(
  PAGE,
  readFileSync(PAGE, 'utf8').replace(TABLE, () => table),
);
process.stdout.write(table);
