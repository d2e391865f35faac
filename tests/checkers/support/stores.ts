const KEYS = ['a', 'b', 'c'];

/**
 * The calls of clients whose transactions interleave, step by step, on a store with many versions.
 *
 * - `reads`: from the `snapshot` at its start, of the latest `committed` state, or `dirty`.
 * - `aborts`: if another has since written what it `wrote`, or what it `touched`; or `never`.
 * - `lag`: a snapshot may be old, but not older than its `session`'s last; or `any` age.
 * - `unlocked`: writes to a key interleave freely. Otherwise a store without snapshots aborts the second writer.
 */
export function runStore({ reads, aborts = 'never', lag, unlocked }, datatype, random, length = 60) {
  const commits = [new Map()];
  const dirty = new Map();
  const locks = new Map();
  const clients = Array.from({ length: 4 }, (_, process) => ({ process, seen: 0, running: undefined }));
  const calls = [];
  let clock = 0;
  let values = 0;

  const applied = (content, value) => (datatype === 'list' ? [...(content ?? []), value] : value);
  const withWrites = (content, steps, key) =>
    steps.reduce((sum, [f, other, value]) => (f !== 'r' && other === key ? applied(sum, value) : sum), content);

  function begin(client) {
    const write = () => [datatype === 'list' ? 'append' : 'w', random.pick(KEYS), ++values];
    const input = Array.from({ length: 1 + random.below(4) }, () =>
      random.chance(0.5) ? write() : ['r', random.pick(KEYS), null],
    );
    const oldest = { any: 0, session: client.seen }[lag] ?? commits.length - 1;
    const snapshot = Math.max(oldest, commits.length - 1 - random.below(4));
    const call = { process: client.process, f: 'txn', input, value: [], invoked: clock };
    client.running = { call, snapshot };
    calls.push(call);
  }

  function perform({ call, snapshot }) {
    const [f, key, value] = call.input[call.value.length];
    if (f === 'r') {
      const base = (reads === 'snapshot' ? commits[snapshot] : commits.at(-1)).get(key);
      call.value.push([f, key, (reads === 'dirty' ? dirty.get(key) : withWrites(base, call.value, key)) ?? null]);
    } else if (reads !== 'snapshot' && !unlocked && (locks.get(key) ?? call) !== call) finish({ call, snapshot }, true);
    else {
      locks.set(key, call);
      dirty.set(key, applied(dirty.get(key), value));
      call.value.push([f, key, value]);
    }
  }

  function finish({ call, snapshot }, mustAbort) {
    const written = call.value.filter(([f]) => f !== 'r').map(([, key]) => key);
    const touched = written.length > 0 ? call.value.map(([, key]) => key) : [];
    const guarded = { never: [], wrote: written, touched }[aborts];
    const latest = commits.at(-1);
    const fails = mustAbort || guarded.some((key) => latest.get(key) !== commits[snapshot].get(key));
    if (!fails && written.length > 0) {
      commits.push(new Map([...latest, ...written.map((key) => [key, withWrites(latest.get(key), call.value, key)])]));
    }
    for (const key of unlocked ? [] : written) {
      locks.delete(key);
      dirty.set(key, commits.at(-1).get(key));
    }
    call.type = random.chance(0.05) ? 'info' : fails ? 'fail' : 'ok';
  }

  for (; calls.length < length || clients.some(({ running }) => running); clock++) {
    const client = random.pick(clients);
    const { running } = client;
    if (!running) {
      if (calls.length < length) begin(client);
    } else if (running.call.type) {
      running.call.completed = clock;
      client.seen = running.call.input.every(([f]) => f === 'r') ? running.snapshot : commits.length - 1;
      client.running = undefined;
    } else if (running.call.value.length < running.call.input.length) perform(running);
    else finish(running, !unlocked && random.chance(0.1));
  }
  return calls;
}

/** A transaction such as `ax1 ry12`: append 1 to x, and read y as [1 2]. It may open with `fail` or `info`. */
export function transaction(text, datatype, fields) {
  const words = text.split(' ');
  const type = ['fail', 'info'].includes(words[0]) ? words.shift() : 'ok';
  const value = words.map(([f, key, ...digits]) => {
    const numbers = digits.map(Number);
    if (f === 'a') return [datatype === 'list' ? 'append' : 'w', key, numbers[0]];
    return ['r', key, datatype === 'list' ? numbers : (numbers.at(-1) ?? null)];
  });
  const input = value.map(([f, key, content]) => [f, key, f === 'r' ? null : content]);
  return { process: 0, type, f: 'txn', input, value, invoked: 0, completed: 1, ...fields };
}
