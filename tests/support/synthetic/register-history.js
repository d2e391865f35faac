import { seededRandom } from './random.js';

/**
 * The events of clients that read, write and compare-and-set one correct register. Each call is invoked, takes effect
 * and completes at three separate random moments. Exactly `crashes` writes time out, and half of those try to take effect.
 *
 * A `violation` comes after the share `at` of the operations, once all clients are idle:
 * - `fresh`: write a, write b, read a, in two values that are used nowhere else.
 * - `ordinary`: reads that go back and forth between two ordinary values, once more often than the timed-out writes
 *   so far could explain. With no such writes, it is one stale read.
 */
export function* registerHistory({ operations, clients, crashes = 0, values = 5, violation, at = 1, seed }) {
  const random = seededRandom(seed);
  const workers = Array.from({ length: clients }, (_, process) => ({ process, call: undefined }));
  const timedOutInto = new Array(values).fill(0);
  let register = null;
  let started = 0;
  let crashesLeft = crashes;

  function* step(worker, mayStart) {
    const { call, process } = worker;
    if (!call) {
      if (!mayStart) return;
      const timesOut = random.chance(crashesLeft / (operations - started++));
      if (timesOut) crashesLeft--;
      const f = random.pick(timesOut ? ['write', 'cas'] : ['read', 'write', 'cas']);
      const value = { read: null, write: random.below(values), cas: [random.below(values), random.below(values)] }[f];
      worker.call = { f, value, timesOut };
      yield { process, type: 'invoke', f, value };
    } else if (!call.type) {
      const written = call.f === 'cas' ? call.value[1] : call.value;
      const applies = (call.f !== 'cas' || call.value[0] === register) && (!call.timesOut || random.chance(0.5));
      if (call.f === 'read') call.value = register;
      else if (applies) register = written;
      if (call.timesOut) timedOutInto[written]++;
      call.type = call.timesOut ? 'info' : applies ? 'ok' : 'fail';
    } else {
      yield { process, type: call.type, f: call.f, value: call.value };
      if (call.timesOut) worker.process += clients;
      worker.call = undefined;
    }
  }

  function* runUntil(count) {
    while (started < count || workers.some(({ call }) => call)) yield* step(random.pick(workers), started < count);
  }

  function* alone(f, value) {
    const { process } = workers[0];
    yield { process, type: 'invoke', f, value: f === 'read' ? null : value };
    yield { process, type: 'ok', f, value };
  }

  yield* runUntil(Math.round(operations * at));
  if (violation) {
    const [a, b] = violation === 'fresh' ? [values + 2, values + 3] : [1, 2];
    yield* alone('write', a);
    yield* alone('write', b);
    for (let turn = 0; turn < (timedOutInto[a] ?? 0); turn++) {
      yield* alone('read', a);
      yield* alone('read', b);
    }
    yield* alone('read', a);
    yield* alone('write', register ?? 0);
    register ??= 0;
  }
  yield* runUntil(operations);
}
