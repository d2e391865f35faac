// Finds and shrinks each planted defect with the same random test, and writes its row of the table in docs/figures.md.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { runTest } from '../dist/runs/run.js';
import { defects } from '../dist/server/defects/index.js';
import { shrink } from '../dist/tools/shrink/shrink.js';

const PAGE = new URL('../docs/figures.md', import.meta.url);
const TABLE = /(?<=<!-- defects -->\n).*(?=<!-- end of defects -->)/s;
const HEADING = [
  'Defect',
  'Anomaly',
  'Runs to find',
  'Seconds to find',
  'Shrunk: faults',
  'Clients',
  'Operations',
  'Seconds to shrink',
];
const TEST = { runtime: 'simulation', workload: 'mixed', nemeses: ['all'], rate: 100, timeLimitMs: 30_000 };
/** No fault of `all` damages a file. */
const ONLY_BY_NAME = { 'ignored-checksum': { nemeses: ['corrupt'] } };
const GOALS = { seconds: 60, faults: 5, operations: 30 };

const names = defects.map(({ name }) => name);
const [asked] = new Command('npm run defects --')
  .addArgument(new Argument('[defect...]', 'the rows to make again; by default all').choices(names))
  .parse().processedArgs;

/** Of all threads, so that other work on the machine does not count. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

async function measure(defect, store) {
  const startedAt = cpuSeconds();
  for (let seed = 1; cpuSeconds() - startedAt < GOALS.seconds; seed++) {
    const { folder, result } = await runTest({
      ...TEST,
      ...ONLY_BY_NAME[defect],
      target: { kind: 'builtin', defect },
      seed,
      store,
    });
    if (result.verdict !== 'invalid') continue;
    const foundAt = cpuSeconds();
    const { anomaly, to, run } = await shrink(folder);
    const nemeses = run.plan.drive.schedule.faults.map(({ nemesis }) => nemesis).join(', ');
    const faults = to.faults > 0 ? `${to.faults}: ${nemeses}` : '0';
    const [finding, shrinking] = [foundAt - startedAt, cpuSeconds() - foundAt];
    return {
      isMet: finding <= GOALS.seconds && to.faults <= GOALS.faults && to.operations <= GOALS.operations,
      cells: [`\`${anomaly}\``, seed, finding.toFixed(1), faults, to.clients, to.operations, shrinking.toFixed(0)],
    };
  }
  return { isMet: false, cells: ['not found', ...HEADING.slice(2).map(() => '-')] };
}

const rowOf = (cells) => `| ${cells.join(' | ')} |`;

function writeRow(defect, row) {
  const page = readFileSync(PAGE, 'utf8');
  const earlier = TABLE.exec(page)[0].split('\n');
  const rows = names.flatMap((name) =>
    name === defect ? row : earlier.filter((line) => line.startsWith(`| \`${name}\``)),
  );
  const table = [rowOf(HEADING), rowOf(HEADING.map(() => '---')), ...rows, ''].join('\n');
  writeFileSync(
    PAGE,
    page.replace(TABLE, () => table),
  );
}

for (const defect of asked.length > 0 ? asked : names) {
  const store = mkdtempSync(join(tmpdir(), 'zooquake-defects-'));
  const { isMet, cells } = await measure(defect, store).finally(() => rmSync(store, { recursive: true }));
  const row = rowOf([`\`${defect}\``, ...cells]);
  writeRow(defect, row);
  console.log(isMet ? row : `${row} misses a goal`);
  if (!isMet) process.exitCode = 1;
}
