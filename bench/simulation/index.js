// How much faster than real time a simulated test runs, judging included. Arguments name the workloads to measure.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plan, settle } from '../../dist/runs/plan.js';
import { rehearse, runTest } from '../../dist/runs/run.js';

const GOAL = 100;
const TEST = { runtime: 'simulation', nemeses: ['all'], rate: 100, timeLimitMs: 30_000 };
/** The compiler needs about this many runs, which a series of seeds soon makes up for. */
const WARM_UP_RUNS = 8;
const MEASURED_RUNS = 12;

async function inMemory(options) {
  const { history } = await rehearse(plan(settle(options)));
  return { seconds: history.notes.at(-1).time / 1e9, requests: history.calls.length };
}

async function stored(options) {
  const store = mkdtempSync(join(tmpdir(), 'zooquake-bench-'));
  let seconds = 0;
  const onEvent = ({ time }) => {
    seconds = time / 1e9;
  };
  const { result } = await runTest({ ...options, store, observer: { onEvent } });
  rmSync(store, { recursive: true });
  return { seconds, requests: Object.values(result.operations).reduce((sum, count) => sum + count) };
}

async function measure(label, run, workload, firstSeed, runs) {
  const total = { seconds: 0, requests: 0 };
  const startedAt = performance.now();
  for (let seed = firstSeed; seed < firstSeed + runs; seed++) {
    const { seconds, requests } = await run({ ...TEST, workload, seed });
    total.seconds += seconds;
    total.requests += requests;
  }
  const ratio = (1000 * total.seconds) / (performance.now() - startedAt);
  const load = `${Math.round(total.requests / total.seconds)} requests a simulated second`;
  const outcome = `goal: at least ${GOAL}, ${ratio >= GOAL ? 'met' : 'MISSED'}`;
  console.log(`${workload}, ${label}: ${ratio.toFixed(0)} times real time, at ${load} (${outcome})`);
}

const asked = process.argv.slice(2);
for (const workload of asked.length > 0 ? asked : ['register', 'ephemeral', 'mixed']) {
  for (let seed = 0; seed < WARM_UP_RUNS; seed++) await inMemory({ ...TEST, workload, seed });
  await measure('in memory', inMemory, workload, WARM_UP_RUNS, MEASURED_RUNS);
  await measure('stored with reports', stored, workload, WARM_UP_RUNS, MEASURED_RUNS / 2);
}
