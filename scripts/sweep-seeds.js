// Runs the correct server on a range of seeds, in memory, and prints the command of each run that is not valid.

import { Command } from 'commander';
import { positiveNumber, wholeNumber } from '../dist/cli/run-options.js';
import { commaList } from '../dist/runs/options.js';
import { plan } from '../dist/runs/plan.js';
import { rehearse } from '../dist/runs/run.js';

const WORKLOADS = [
  'ephemeral',
  'register',
  'tree',
  'set',
  'sequence',
  'bank',
  'list-append',
  'session',
  'watch',
  'lock',
  'races',
  'edges',
  'contract',
];

/** Short runs with short ticks, which give the most faults for the time. The seed also chooses what is run. */
function testOf(seed, named) {
  return {
    runtime: 'simulation',
    seed,
    workload: WORKLOADS[seed % WORKLOADS.length],
    nemeses: named ?? (seed % 5 < 2 ? ['all', 'protocol'] : ['all']),
    nodes: seed % 7 === 0 ? 5 : 3,
    concurrency: 5,
    rate: 40,
    timeLimitMs: 8000,
    settings: { tickTime: '100', snapCount: '100' },
  };
}

const { from, count, nemesis } = new Command('npm run sweep --')
  .option('--from <seed>', 'the first seed', wholeNumber, 0)
  .option('--count <n>', 'how many seeds', positiveNumber, 10_000)
  .option('--nemesis <a,b>', 'the faults (default: all, and protocol for two seeds in five)', commaList)
  .parse()
  .opts();

const totals = { valid: 0, invalid: 0, unknown: 0, faultsLanded: 0, requests: 0, simulatedSeconds: 0 };
for (let seed = from; seed < from + count; seed++) {
  const {
    plan: { command },
    history,
    result,
  } = await rehearse(plan(testOf(seed, nemesis)));
  totals[result.verdict]++;
  totals.faultsLanded += history.faults.filter(({ landed }) => landed).length;
  totals.requests += history.calls.length;
  totals.simulatedSeconds += Math.round(history.notes.at(-1).time / 1e9);
  if (result.verdict === 'valid') continue;
  const [anomaly] = result.anomalies;
  const why = anomaly ? `${anomaly.type}: ${anomaly.message}` : result.doubts[0].cause;
  console.log(`${result.verdict}: ${why}\n  ${command}`);
}
const { user, system } = process.cpuUsage();
console.log(JSON.stringify({ from, count, ...totals, cpuSeconds: Math.round((user + system) / 1e6) }));
process.exitCode = totals.invalid > 0 ? 1 : totals.unknown > 0 ? 2 : 0;
