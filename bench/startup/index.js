// How long three nodes of a release take to serve, from the choice of the target on, with jars and images at hand.
import { InputError, runTest } from '../../dist/index.js';
import { median } from '../support/figures.js';
import { scratchFolder } from '../support/scratch.js';

const ROUNDS = 3;
const CONTAINER_GOAL_RATIO = 5;
const WAYS = [
  { name: 'processes', runtime: 'process', nemeses: ['none'] },
  { name: 'processes, under the shim', runtime: 'process', nemeses: ['clock', 'slow-disk'] },
  { name: 'containers', runtime: 'container', nemeses: ['none'] },
];

async function secondsToServe({ runtime, nemeses }, store) {
  const serving = new AbortController();
  const startedAt = performance.now();
  const onEvent = ({ f, value }) => {
    if (f === 'phase' && value.name === 'load') serving.abort((performance.now() - startedAt) / 1000);
  };
  const options = { target: { kind: 'release', version: '3.9.6' }, workload: 'register', runtime, nemeses, store };
  const { result } = await runTest({ ...options, signal: serving.signal, observer: { onEvent } });
  if (!serving.signal.aborted) throw new Error(result.doubts[0].cause);
  return serving.signal.reason;
}

const store = scratchFolder();
const times = new Map();
// The first round fills the caches, and shows which ways this machine has.
for (const way of WAYS) {
  try {
    await secondsToServe(way, store);
    times.set(way, []);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.log(`${way.name}: not measured. ${error.message}`);
  }
}
for (let round = 0; round < ROUNDS; round++) {
  for (const [way, seconds] of times) seconds.push(await secondsToServe(way, store));
}
const secondsOf = (way) => median(times.get(way) ?? []);
for (const way of times.keys()) {
  const goal = way.runtime === 'container' ? ` (goal: at most ${CONTAINER_GOAL_RATIO})` : '';
  const ratio = (secondsOf(way) / secondsOf(WAYS[0])).toFixed(2);
  console.log(`${way.name}: ${secondsOf(way).toFixed(2)} s, ${ratio} times processes${goal}`);
}
