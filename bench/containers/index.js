// How many operations a second a run records in containers, where every link passes through the engine's attach stream.
import { InputError, runTest } from '../../dist/index.js';
import { median } from '../support/figures.js';
import { scratchFolder } from '../support/scratch.js';

const ROUNDS = 5;
const SECONDS = 10;
const GOAL_RATIO = 0.5;
/** Far more than any server takes, so that the clients never wait for their turn. */
const UNLIMITED_RATE = 100_000;

async function operationsPerSecond(runtime, store) {
  const load = { workload: 'register', nemeses: ['none'], rate: UNLIMITED_RATE, timeLimitMs: SECONDS * 1000 };
  const { result } = await runTest({ target: { kind: 'release', version: '3.9.6' }, ...load, runtime, store });
  if (result.verdict !== 'valid') throw new Error(`A run in ${runtime} was ${result.verdict}.`);
  return (result.operations.ok + result.operations.fail) / SECONDS;
}

const store = scratchFolder();
const rates = { container: [], process: [] };
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const [runtime, some] of Object.entries(rates)) some.push(await operationsPerSecond(runtime, store));
  }
  const [inContainers, asProcesses] = [median(rates.container), median(rates.process)];
  // A shared machine changes its speed from minute to minute, so each run is set against the one right after it.
  const ratio = median(rates.container.map((rate, round) => rate / rates.process[round])).toFixed(2);
  console.log(`processes: ${Math.round(asProcesses)} operations a second`);
  console.log(`containers: ${Math.round(inContainers)}, ${ratio} times processes (goal: at least ${GOAL_RATIO})`);
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.log(`containers: not measured. ${error.message}`);
}
