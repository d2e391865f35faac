import { outageChecker } from '../../../../checkers/zookeeper/availability/index.js';

const unserved = (node, running, log = ['The last line of the log']) => ({
  node,
  serving: false,
  running,
  waitedMs: 10_000,
  log,
});

export const replicaCases = [
  {
    type: 'lost-write',
    breach: 'every replica lacks an acknowledged create',
    lookAlike: 'they lack one that got no answer',
    story({ run, a }, isFaulty) {
      const args = { path: '/y', data: '', mode: 'persistent' };
      if (isFaulty) run.pretend(a, 'create', args, (reply) => ({ ...reply, answer: { created: '/y' } }));
      else run.lose(a, 'create', args);
    },
  },
  {
    type: 'lost-write',
    breach: 'an unanswered write that was read is rolled back',
    lookAlike: 'one that nobody read is',
    story({ run, a, b }, isFaulty) {
      const { nodes } = b.replica.store;
      const before = { ...nodes.get('/x') };
      run.commit(run.lose(a, 'setData', { path: '/x', data: 'doomed', version: -1 }));
      run.skipOn(1, 3);
      run.spread();
      if (isFaulty) run.get(b, '/x');
      nodes.set('/x', before);
    },
  },
  {
    type: 'lost-write',
    breach: 'a node is gone that nobody tried to delete',
    lookAlike: 'a delete of it got no answer',
    story({ run, a }, isFaulty) {
      if (isFaulty) run.commit({ f: 'reap', args: { path: '/x' } });
      else run.commit(run.lose(a, 'delete', { path: '/x', version: -1 }));
    },
  },
  {
    type: 'lost-write',
    breach: 'a deleted node is back',
    lookAlike: 'it is still there on a lagging replica',
    story({ run, a, b }, isFaulty) {
      run.ask(a, 'delete', { path: '/x', version: -1 });
      if (isFaulty) {
        run.skipOn(2);
        run.spread();
      }
      run.get(b, '/x');
    },
  },
  {
    type: 'diverged-replica',
    breach: 'replicas differ in a node whose data may not be read',
    lookAlike: 'they agree on it',
    story({ run, a, b }, isFaulty) {
      run.commit(run.lose(b, 'setData', { path: '/x', data: 'unseen', version: -1 }));
      if (isFaulty) run.skipOn(3);
      run.ask(a, 'setAcl', { path: '/x', acl: [{ perms: 16, scheme: 'world', id: 'anyone' }], version: -1 });
    },
  },
  {
    type: 'diverged-replica',
    breach: 'one replica alone applied an unanswered write',
    lookAlike: 'all did, long after it was sent',
    story({ run, a, b }, isFaulty) {
      const stray = run.lose(a, 'setData', { path: '/x', data: 'late', version: -1 });
      run.passBarrier(b);
      run.commit(stray);
      if (isFaulty) run.skipOn(1, 2);
    },
  },
  {
    type: 'diverged-replica',
    breach: 'replicas at rest differ in one field of a Stat',
    lookAlike: 'they differed only in a round that found them changing',
    story({ run, c }, isFaulty) {
      const node = c.replica.store.nodes.get('/x');
      const { stat } = node;
      node.stat = { ...stat, mtime: stat.mtime + 1 };
      run.readReplicas('quiet', isFaulty);
      node.stat = stat;
    },
  },
  {
    type: 'diverged-replica',
    breach: 'every replica fails to read a node that it lists',
    lookAlike: 'every replica refuses it with NoAuth, as its ACL asks',
    story({ run, a }, isFaulty) {
      run.ask(a, 'setAcl', { path: '/x', acl: [{ perms: 16, scheme: 'world', id: 'anyone' }], version: -1 });
      run.spread();
      for (const { store } of isFaulty ? run.replicas : []) {
        const entries = store.entries().filter(({ path }) => path !== '/x');
        store.entries = () => [...entries, { path: '/x', error: 'MarshallingError' }];
      }
    },
  },
  {
    type: 'unexpected-exit',
    breach: 'a server ends by itself, and comes back',
    lookAlike: 'a write to its disk had failed',
    story({ run }, isFaulty) {
      run.note('node', { node: 2, state: 'started' });
      run.note('node', { node: 2, state: 'exited', exit: 1, log: [], diskErrors: isFaulty ? 0 : 1 });
      run.note('node', { node: 2, state: 'started' });
    },
  },
  {
    type: 'uncaught-exception',
    breach: 'an exception ends a thread, under --strict',
    lookAlike: 'a write to its disk had failed',
    strict: true,
    story({ run }, isFaulty) {
      run.note('exception', {
        node: 2,
        lines: ['Exception in thread "a" java.lang.Error'],
        diskErrors: isFaulty ? 0 : 1,
      });
    },
  },
  {
    type: 'failed-restart',
    breach: 'a server exits when it is started again',
    lookAlike: 'it exits once, and then comes back',
    lookAlikeTypes: ['unexpected-exit'],
    story({ run }, isFaulty) {
      for (const state of ['killed', 'started', 'exited', 'started']) run.note('node', { node: 2, state });
      run.note('recovery', isFaulty ? unserved(2, false) : { node: 2, serving: true, running: true, waitedMs: 900 });
    },
  },
  {
    type: 'failed-restart',
    breach: 'a server exits, and only says that its port is in use',
    lookAlike: 'another program is found to hold that port',
    lookAlikeDoubt: /taken its port 20001/,
    story({ run }, isFaulty) {
      const log = ['java.net.BindException: Address already in use'];
      run.note('node', { node: 2, state: 'started' });
      run.note('node', { node: 2, state: 'exited', exit: 1, log, takenPort: isFaulty ? undefined : 20_001 });
      run.note('recovery', unserved(2, false, log));
      run.note('recovery', isFaulty ? unserved(2, false) : unserved(3, true));
    },
  },
  {
    type: 'no-recovery',
    breach: 'a running server takes no write after healing',
    lookAlike: 'the harness stalled while it waited',
    lookAlikeDoubt: /stalled for 4 s/,
    story({ run }, isFaulty) {
      run.wait(6000);
      if (isFaulty) run.wait(4000);
      else run.stall(4000);
      run.note('recovery', unserved(2, true));
    },
  },
  {
    type: 'no-recovery',
    breach: 'a server takes no write although a majority is running',
    lookAlike: 'the others cannot start',
    lookAlikeTypes: ['failed-restart'],
    story({ run }, isFaulty) {
      run.wait(10_000);
      for (const node of [1, 2, 3]) run.note('recovery', unserved(node, node === 1 || (isFaulty && node === 2)));
    },
  },
  {
    type: 'long-outage',
    breach: 'a write waits past the limit with one node down',
    lookAlike: 'two are down',
    checkers: [outageChecker(1000)],
    story({ run, a }, isFaulty) {
      for (const node of [1, 2, 3]) run.note('node', { node, state: 'started' });
      run.note('phase', { name: 'load' });
      for (const node of isFaulty ? [3] : [2, 3]) run.note('node', { node, state: 'killed' });
      run.barrier(a);
      run.wait(2000);
      run.serve(a);
    },
  },
];
