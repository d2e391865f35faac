import { seededRandom } from './random.js';

const ACTIVE_KEYS = 10;
const APPENDS_PER_KEY = 32;
const LONGEST_TRANSACTION = 4;

/**
 * The events of clients that run list-append transactions on a strictly serializable store. One transaction in 50
 * fails, and one in 500 times out. With `isBroken`, a read in the middle of the history misses a completed append.
 */
export function* appendHistory({ transactions, clients, isBroken = false, seed }) {
  const random = seededRandom(seed);
  const workers = Array.from({ length: clients }, (_, process) => ({ process, call: undefined }));
  let keys = 0;
  const newKey = () => ({ name: keys++, appends: 0, list: [] });
  const active = Array.from({ length: ACTIVE_KEYS }, newKey);

  function newStep() {
    const slot = random.below(ACTIVE_KEYS);
    const key = active[slot];
    if (random.chance(0.5)) return ['r', key, null];
    if (++key.appends === APPENDS_PER_KEY) active[slot] = newKey();
    return ['append', key, key.appends];
  }

  function run(call) {
    call.type = random.chance(0.02) ? 'fail' : random.chance(0.002) ? 'info' : 'ok';
    if (call.type === 'fail' || (call.type === 'info' && random.chance(0.5))) return;
    for (const step of call.steps) {
      const [f, { list }, element] = step;
      if (f === 'append') list.push(element);
      else if (call.type === 'ok') step[2] = [...list];
    }
  }

  const eventOf = (process, type, steps) => ({
    process,
    type,
    f: 'txn',
    value: steps.map(([f, key, content]) => [f, key.name, content]),
  });

  for (let started = 0; started < transactions || workers.some(({ call }) => call); ) {
    const worker = random.pick(workers);
    const { call, process } = worker;
    if (call?.type) {
      yield eventOf(process, call.type, call.steps);
      if (call.type === 'info') worker.process += clients;
      worker.call = undefined;
    } else if (call) run(call);
    else if (started < transactions) {
      if (started++ === transactions >> 1 && isBroken) {
        const key = newKey();
        for (const step of [
          ['append', key, 1],
          ['r', key, null],
        ]) {
          yield* [eventOf(process, 'invoke', [step]), eventOf(process, 'ok', [step])];
        }
      }
      worker.call = { steps: Array.from({ length: 1 + random.below(LONGEST_TRANSACTION) }, newStep) };
      yield eventOf(process, 'invoke', worker.call.steps);
    }
  }
}
