import { describe, expect, test } from 'vitest';
import { orderCases } from './cases/order.js';
import { replicaCases } from './cases/replicas.js';
import { sessionCases } from './cases/sessions.js';
import { watchCases } from './cases/watches.js';
import { ALTERATIONS } from './support/alterations.js';
import { MODERN } from './support/ensemble.js';
import { judgedInParts } from './support/parts.js';
import { playRandomRun, randomOf } from './support/random-run.js';
import { atZxid, judged, record, saying, typesOf } from './support/script.js';

/** A wider search sets these, as in `PARTS_SEEDS=1000-3000`. */
const [FIRST, LAST] = (process.env.PARTS_SEEDS ?? '0-12').split('-').map(Number);
const seeds = Array.from({ length: LAST - FIRST }, (_, at) => FIRST + at);
const messagesOf = ({ anomalies, notes, doubts }) =>
  [...anomalies, ...notes, ...doubts].map((f) => f.message ?? f.cause);

function randomRun(options) {
  const events = [];
  playRandomRun((event) => events.push(event), { requests: 1200, tickMs: 1, quietPoints: 0.002, ...options });
  return events;
}

test.each([
  ['every capability', MODERN],
  ['no zxids on reads', ['multi', 'sequence-counts-creates']],
  ['no capability', []],
])(
  'a correct ensemble with %s is valid in parts, and the same is counted',
  async (_, capabilities) => {
    let parts = 0;
    for (const seed of seeds) {
      const faults = [0.01, 0.03, 0.1][seed % 3];
      const events = randomRun({ seed, faults, capabilities, acls: seed % 5 < 2, uniqueData: seed % 7 > 0 });
      const [whole, result] = [judged(events), await judgedInParts(events, { isStored: seed % 2 === 0 })];
      expect.soft(messagesOf(result), `seed ${seed}`).toEqual(messagesOf(whole));
      expect(result.operations).toEqual(whole.operations);
      parts += result.held.length;
    }
    expect(parts).toBeGreaterThan(4 * seeds.length);
  },
  600_000,
);

test.each(Object.keys(ALTERATIONS))(
  'one altered fact, %s, gives in parts all the types that it gives in the whole',
  async (name) => {
    const { suits, alter } = ALTERATIONS[name];
    for (const seed of seeds.filter((seed) => seed % 6 === 0)) {
      const events = randomRun({ seed, faults: 0, acls: false, requests: 500 });
      const event = randomOf(seed).pick(events.filter(suits));
      const altered = events.with(event.index, alter(event));
      const [whole, result] = [judged(altered), await judgedInParts(altered, { isStored: true })];
      // A part can find more: it does not excuse a znode for what is done to its path in a later part.
      expect
        .soft(typesOf(result.anomalies), `seed ${seed}, event ${event.index}`)
        .toEqual(expect.arrayContaining(typesOf(whole.anomalies)));
    }
  },
  600_000,
);

/** Time passes, with a quiet point every minute. */
function idle(run, minutes) {
  for (let minute = 0; minute < minutes; minute++) {
    run.readReplicas('quiet');
    run.wait(60_000);
  }
  run.readReplicas('quiet');
}

describe('the stories of each anomaly end alike amid quiet points', () => {
  const cases = [...orderCases, ...replicaCases, ...sessionCases, ...watchCases];
  test.each(cases.filter(({ options, checkers, strict }) => !options && !checkers && !strict))(
    '$breach',
    async ({ story }) => {
      for (const isFaulty of [true, false]) {
        const events = record((cast) => {
          idle(cast.run, 2);
          story(cast, isFaulty);
          cast.run.spread();
          idle(cast.run, 2);
        });
        const result = await judgedInParts(events, { isStored: true });
        expect(result.held.length).toBeGreaterThan(1);
        expect(typesOf(result.anomalies)).toEqual(typesOf(judged(events).anomalies));
      }
    },
  );
});

const LOCK = '/x/lock';
const NEVER = 24 * 3_600_000;

/** Each has a first half, which gives the second. That is a breach or, with `false`, the legal thing most like it. */
const FAR_APART = {
  'lost-write: an acknowledged znode goes': ({ run, a }) => {
    run.create(a, '/x/kept');
    return (isFaulty) =>
      isFaulty
        ? run.commit({ f: 'reap', args: { path: '/x/kept' } })
        : run.ask(a, 'delete', { path: '/x/kept', version: -1 });
  },
  'lost-write: a deleted znode returns': ({ run, a }) => {
    run.create(a, '/x/gone');
    const { answer } = run.get(a, '/x/gone');
    run.ask(a, 'delete', { path: '/x/gone', version: -1 });
    return (isFaulty) => run.get(a, '/x/gone', isFaulty ? saying(answer) : undefined);
  },
  'dirty-read: a write takes effect that nobody sent, where an unanswered one may': ({ run, a, b }) => {
    const stray = run.lose(b, 'setData', { path: '/x', data: 'late', version: -1 });
    run.move(b, 2);
    return (isFaulty) => {
      run.commit(isFaulty ? { ...stray, args: { ...stray.args, data: 'made up' } } : stray);
      run.passBarrier(a);
      run.get(a, '/x');
    };
  },
  'dirty-read: an unanswered write takes effect a second time': ({ run, a, b }) => {
    const stray = run.lose(b, 'setData', { path: '/x', data: 'late', version: -1 });
    run.move(b, 2);
    run.commit({ ...stray });
    return (isFaulty) => {
      if (isFaulty) run.commit({ ...stray });
      run.passBarrier(a);
      run.get(a, '/x');
    };
  },
  'lost-ephemeral: the session of a znode that went writes again': ({ run, a }, isFaulty) => {
    const owner = run.open(2, 1000);
    run.create(owner, LOCK, 'ephemeral');
    run.wait(2000);
    if (isFaulty) run.commit({ f: 'reap', args: { path: LOCK } });
    run.passBarrier(a);
    run.get(a, LOCK);
    return () => run.passBarrier(owner);
  },
  'orphaned-ephemeral: the znode of a closed session returns': ({ run, a }) => {
    const owner = run.open(1);
    run.create(owner, LOCK, 'ephemeral');
    const { answer } = run.get(a, LOCK);
    run.ask(owner, 'close', {});
    return (isFaulty) => run.get(a, LOCK, isFaulty ? saying(answer) : undefined);
  },
  'resumed-after-end: a closed session is resumed': ({ run }) => {
    const client = run.open(1);
    run.ask(client, 'close', {});
    return (isFaulty) => {
      if (isFaulty) run.alter = saying({ session: client.session, grantedMs: 60_000 });
      run.connect(client, 2);
    };
  },
  'never-expired: a silent session is resumed': ({ run }, isFaulty) => {
    const client = run.open(1, isFaulty ? 1000 : NEVER);
    run.drop(client);
    return () => {
      run.connect(client, 2);
      run.passBarrier(client);
    };
  },
  'duplicate-session-id: an id is given again': ({ run }) => {
    const client = run.open(1);
    run.ask(client, 'close', {});
    return (isFaulty) => run.open(2, 60_000, isFaulty ? { nextId: client.session } : {});
  },
  'missed-watch-event: a watch does not fire': ({ run, a, b }) => {
    run.watch(b, '/x');
    return (isFaulty) => {
      b.dropsEvents = isFaulty;
      run.set(a, '/x', 'changed');
      run.passBarrier(b);
    };
  },
  'missed-watch-event: an idle watcher learns late of a change': ({ run, a, b }, isFaulty) => {
    run.watch(b, '/x');
    b.dropsEvents = isFaulty;
    run.set(a, '/x', 'changed');
    return () => run.get(b, '/x');
  },
  'extra-watch-event: an idle watch fires for nothing': ({ run, a, b }) => {
    run.watch(b, '/x');
    return (isFaulty) => (isFaulty ? run.tell(b, 'NodeDataChanged', '/x') : run.set(a, '/x', 'changed'));
  },
  'non-monotonic-read: a session is served an old state': ({ run, a }) => {
    const { zxid } = run.get(a, '/x');
    return (isFaulty) => {
      run.passBarrier(a);
      run.get(a, '/x', isFaulty ? atZxid(zxid) : undefined);
    };
  },
};

test.each(Object.keys(FAR_APART))('halves that lie 30 minutes apart are judged together, in %s', async (name) => {
  for (const isFaulty of [true, false]) {
    const events = record((cast) => {
      const secondHalf = FAR_APART[name](cast, isFaulty);
      idle(cast.run, 30);
      secondHalf(isFaulty);
    });
    const { anomalies, held, history } = await judgedInParts(events, { isStored: true });
    expect(held.length).toBeGreaterThanOrEqual(29);
    expect(held.at(-2)).toBeLessThanOrEqual(held[3]);
    if (isFaulty) expect(typesOf(anomalies)).toContain(name.split(':')[0]);
    else expect(anomalies.map(({ message }) => message)).toEqual([]);
    const shown = new Set([
      ...history.notes.map(({ index }) => index),
      ...history.calls.flatMap((call) => [call.invoked, call.completed]),
    ]);
    expect(anomalies.flatMap(({ events: proof }) => proof.filter((index) => !shown.has(index)))).toEqual([]);
  }
});

test('a loss keeps its consequences in later parts out of the result, and does not hide a second loss', async () => {
  const events = record(({ run, a }) => {
    for (const path of ['/x/first', '/x/second']) run.create(a, path);
    for (const path of ['/x/first', '/x/second']) {
      run.commit({ f: 'reap', args: { path } });
      idle(run, 3);
      run.create(a, path);
    }
  });
  const { anomalies } = await judgedInParts(events, { isStored: true });
  expect(anomalies.map(({ type, paths }) => `${type} ${paths}`)).toEqual([
    'lost-write /x/first',
    'lost-write /x/second',
  ]);
});

describe('with local sessions', () => {
  test('a search for an order goes on from a quiet point that no close follows', async () => {
    const events = record(
      ({ run, a }) => {
        const send = run.send;
        run.send = (client, f, args) => f === 'close' || send.call(run, client, f, args);
        run.wait(1000);
        run.readReplicas('quiet');
        run.set(a, '/x', 'first');
        run.wait(60_000);
        run.passBarrier(a);
        run.wait(1000);
        run.passBarrier(a);
        run.get(a, '/x', saying({ data: 'made up' }));
        run.send = send;
      },
      { localSessions: true },
    );
    const { anomalies, held } = await judgedInParts(events);
    expect(held).toHaveLength(1);
    expect(typesOf(anomalies)).toContain('non-linearizable');
  });

  test('an ephemeral node of long ago still shows that the leader knew its session', async () => {
    const events = record(
      ({ run, a }) => {
        const owner = run.open(2, NEVER);
        run.create(owner, LOCK, 'ephemeral');
        run.ask(owner, 'delete', { path: LOCK, version: -1 });
        idle(run, 3);
        run.expire(owner);
        run.passBarrier(a);
        run.move(owner, 1);
        run.passBarrier(a);
      },
      { localSessions: true },
    );
    expect(typesOf((await judgedInParts(events)).anomalies)).toEqual(['expired-early']);
  });
});

test.each([
  [0, ['failed-restart']],
  [1, []],
])('a node that exits at each start, after %i disk errors, gives %j in its own part', async (diskErrors, types) => {
  const events = record(({ run }) => {
    for (let start = 0; start < 4; start++) {
      run.note('node', { node: 2, state: 'started' });
      run.note('node', { node: 2, state: 'exited', exit: 1, log: ['No epoch'], diskErrors });
    }
    idle(run, 3);
    run.note('node', { node: 2, state: 'started' });
    run.note('role', { node: 2, role: 'follower' });
  });
  // Its exits would otherwise be found only once it serves again, and as unexpected ones.
  const { anomalies } = await judgedInParts(events, { isStored: true });
  expect(anomalies.filter(({ cause }) => cause === 'in-a-row').map(({ type }) => type)).toEqual(types);
});
