import { describe, expect, test } from 'vitest';
import { judged, record, refusing, saying, typesOf, withStat } from './support/script.js';

const causesOf = ({ doubts }) => doubts.map(({ cause }) => cause);
const tally = (run, operations, nemeses = []) => run.note('tally', { operations, nemeses });
const WORKED = { write: { tried: 5, succeeded: 4 } };

function fault(run, type) {
  const event = { kind: 'fault', process: 'nemesis', f: 'pause', value: {} };
  run.record({ ...event, type, call: run.record({ ...event, type: 'invoke' }), evidence: 'there was no leader' });
}

describe('a stale read after sync', () => {
  const STORIES = {
    'on a deposed leader': ({ run, a, b }) => {
      run.replicas[0].clients.delete(a);
      run.elect();
      run.move(b, 2);
      run.set(b, '/x', 'new');
      run.replicas[0].clients.add(a);
      run.ask(a, 'sync', { path: '/' });
      run.get(a, '/x');
    },
    "on a deposed leader's follower": ({ run, b, c }) => {
      run.replicas[2].clients.delete(c);
      run.elect();
      run.move(b, 2);
      run.set(b, '/x', 'new');
      run.replicas[2].clients.add(c);
      run.ask(c, 'sync', { path: '/' });
      run.get(c, '/x');
    },
    'on the leader, which applies a write after its followers': ({ run, a, b }) => {
      run.set(b, '/x', 'new');
      run.ask(a, 'sync', { path: '/' });
      run.get(a, '/x');
    },
  };

  test.each(Object.keys(STORIES))('%s is a note, and a finding only when strict', (name) => {
    const events = record(STORIES[name]);
    const stale = [{ type: 'stale-read-after-sync' }];
    expect(judged(events)).toMatchObject({ verdict: 'valid', anomalies: [], notes: stale });
    const strict = judged(events, { strict: true });
    expect(strict).toMatchObject({ verdict: 'invalid', anomalies: stale, notes: [] });
    expect(strict.checkers.filter(({ verdict }) => verdict === 'invalid')).toMatchObject([{ name: 'order' }]);
  });
});

test("behind another's single address, which may lead to several servers, no role convicts a stale read after sync", () => {
  const events = record(({ run, a, b }) => {
    run.set(a, '/x', 'new');
    run.ask(b, 'sync', { path: '/' });
    run.get(b, '/x');
  });
  expect(typesOf(judged(events).anomalies)).toEqual(['stale-read-after-sync']);
  Object.assign(events[0].value, { nodes: [2], foreign: { subtree: '/ours' } });
  expect(judged(events)).toMatchObject({ anomalies: [], notes: [{ type: 'stale-read-after-sync' }] });
});

describe('a NotEmpty from a node with no children', () => {
  const refuseDelete = (mode) =>
    record(({ run, a, b }) => {
      run.create(b, '/x/child', mode);
      if (mode === 'persistent') run.ask(b, 'delete', { path: '/x/child', version: -1 });
      run.ask(b, 'close', {});
      run.pretend(a, 'delete', { path: '/x', version: -1 }, refusing('NotEmpty'));
    });

  test("is found under its own name alone after a session's close", () => {
    expect(typesOf(judged(refuseDelete('ephemeral')).anomalies)).toEqual(['false-not-empty']);
  });

  test('is not taken for that known defect if the node never had an ephemeral child', () => {
    expect(typesOf(judged(refuseDelete('persistent')).anomalies)).toEqual(['wrong-reply']);
  });
});

test("an orphan with a sequence number is not taken for an unanswered create's node", () => {
  const events = record(
    ({ run, a, b, c }) => {
      const args = { path: '/x/n-', data: '', mode: 'ephemeral-sequential' };
      run.ask(b, 'create', args);
      run.ask(b, 'close', {});
      run.skipOn(1);
      run.lose(c, 'create', args);
      run.passBarrier(a);
      run.ask(a, 'getChildren', { path: '/x' });
      run.ask(a, 'create', args);
    },
    { concludes: false },
  );
  expect(typesOf(judged(events).anomalies)).toEqual(['orphaned-ephemeral']);
});

describe('a run that proved nothing is unknown', () => {
  const STORIES = [
    [/"cas" never succeeded in 9 tries/, ({ run }) => tally(run, { ...WORKED, cas: { tried: 9, succeeded: 0 } })],
    [/load ended before any operation/, ({ run }) => tally(run, {})],
    [
      /None of 3 reconfig requests succeeded; the last ended in Unimplemented/,
      ({ run, a }) => {
        for (let tries = 0; tries < 3; tries++) run.ask(a, 'reconfig', { members: '' }, refusing('Unimplemented'));
        tally(run, WORKED);
      },
    ],
    [
      /No fault of pause landed.*there was no leader/,
      ({ run }) => {
        fault(run, 'fail');
        tally(run, WORKED, ['pause']);
      },
    ],
    [/step "hold" was not reached/, ({ run }) => run.note('step', { name: 'hold', outcome: 'not-reached' })],
    [/never formed/, ({ run }) => run.note('trouble', { cause: 'The ensemble never formed.', nextStep: 'Look.' })],
    [
      /never all read at rest/,
      ({ run }) => {
        const { readReplicas } = run;
        run.readReplicas = (occasion) => readReplicas.call(run, occasion, false);
      },
    ],
    [
      /\/x\/lock was left at the end/,
      ({ run, a }) => {
        run.create(a, '/x/lock', 'ephemeral');
        run.expire = () => {};
      },
    ],
  ];

  test.each(STORIES)('%s', (cause, story) => {
    const result = judged(record(story));
    expect(causesOf(result)).toEqual([expect.stringMatching(cause)]);
    expect(result.verdict).toBe('unknown');
  });

  test('but one whose operations worked under a fault that landed is valid', () => {
    const events = record(({ run }) => {
      for (const type of ['fail', 'ok']) fault(run, type);
      tally(run, WORKED, ['pause']);
    });
    expect(judged(events)).toMatchObject({ verdict: 'valid', doubts: [] });
  });

  test('and a proven violation outranks both a cut and a stall', () => {
    const story = ({ run, a }) => {
      run.stall(5000);
      run.get(a, '/x', withStat({ aversion: 1 }));
    };
    const result = judged(record(story, { concludes: false }));
    expect(result).toMatchObject({ verdict: 'invalid', anomalies: [{ type: 'wrong-stat' }] });
    expect(causesOf(result)).toEqual([expect.stringMatching(/cut short/)]);
  });
});

describe('a server whose replies have no zxid', () => {
  const withoutZxids = (story) =>
    record(story, { capabilities: ['multi'] }).map((event) =>
      event.f === 'replica' ? { ...event, value: { ...event.value, barrier: '0x0' } } : { ...event, zxid: undefined },
    );

  test('is never valid', () => {
    const result = judged(withoutZxids(() => {}));
    expect(result.verdict).toBe('unknown');
    expect(causesOf(result)).toEqual([expect.stringContaining('had no zxid')]);
  });

  test('is still held to what it acknowledged', () => {
    const lose = ({ run, a }) =>
      run.pretend(a, 'create', { path: '/y', data: '', mode: 'persistent' }, saying({ created: '/y' }));
    expect(typesOf(judged(withoutZxids(lose)).anomalies)).toContain('lost-write');
  });
});

test('a short stall does not excuse a long wait', () => {
  const events = record(({ run }) => {
    run.stall(5000);
    run.wait(9500);
    run.stall(500);
    run.note('recovery', { node: 2, serving: false, running: true, waitedMs: 10_000 });
  });
  expect(typesOf(judged(events).anomalies)).toEqual(['no-recovery']);
});

test('a flood of one type is cut to its first few, and counted', () => {
  const events = record(({ run, a }) => {
    for (let count = 0; count < 8; count++) {
      run.create(a, `/n${count}`);
      run.get(a, `/n${count}`, withStat({ aversion: 1 }));
    }
  });
  const { anomalies } = judged(events);
  expect(anomalies).toHaveLength(5);
  expect(anomalies[0]).toMatchObject({ type: 'wrong-stat', message: expect.stringContaining('/n0'), total: 8 });
});

test('a loss of many nodes is one finding', () => {
  const { anomalies } = judged(
    record(({ run, a }) => {
      for (let count = 0; count < 8; count++) {
        run.create(a, `/x/n${count}`);
        run.skipOn(2, 3);
      }
    }),
  );
  expect(anomalies.map(({ type, paths }) => [type, paths.length])).toEqual([
    ['lost-write', 8],
    ['diverged-replica', 9],
  ]);
});

test('a write that nobody acknowledged, on one replica alone, is one finding on that replica', () => {
  const { anomalies } = judged(
    record(({ run, b }) => {
      run.commit(run.lose(b, 'create', { path: '/x/phantom', data: '', mode: 'persistent' }));
      run.skipOn(1, 2);
      run.readReplicas('quiet');
    }),
  );
  expect(anomalies).toMatchObject([
    { type: 'diverged-replica', message: expect.stringContaining('existed on node 3 but') },
  ]);
});

test('when zxids are used again, nothing is found in what came before', () => {
  let lostAt = 0;
  const { anomalies } = judged(
    record(({ run, a, b }) => {
      run.watch(b, '/x');
      run.set(a, '/x', 'old');
      run.passBarrier(b);
      lostAt = run.count;
      run.counter -= 4;
      for (const data of ['new', 'newer', 'newest']) run.set(a, '/x', data);
    }),
  );
  expect(typesOf(anomalies)).toEqual(['zxid-order']);
  expect(Math.max(...anomalies[0].events)).toBeGreaterThan(lostAt);
});

test('a standalone server that is killed just after it called a session expired may have that session again', () => {
  const orphansOf = (isKilled) => {
    const events = record(
      ({ run, a }) => {
        const owner = run.open(1, 400);
        run.create(owner, '/x/e', 'ephemeral');
        run.drop(owner);
        run.wait(500);
        run.alter = refusing('SessionExpired');
        run.connect(owner, 1);
        if (isKilled) for (const state of ['killed', 'started']) run.note('node', { node: 1, state });
        run.wait(200);
        run.passBarrier(a);
        run.get(a, '/x/e');
      },
      { concludes: false },
    );
    events[0].value.nodes = [1];
    return typesOf(judged(events).anomalies);
  };
  expect(orphansOf(false)).toEqual(['orphaned-ephemeral']);
  expect(orphansOf(true)).toEqual([]);
});
