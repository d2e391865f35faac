import { lockChecker } from '../../../../checkers/workloads/lock.js';
import { quotaChecker } from '../../../../checkers/workloads/quota.js';
import { capabilitiesOf } from '../../../../systems/zookeeper/targets/releases.js';
import { refusing, saying } from '../support/script.js';

const TIMEOUT_MS = 1000;

/** A session on a node, with the ephemeral node `/x/lock`. */
function holder(run, node, traits) {
  const client = run.open(node, TIMEOUT_MS, traits);
  run.create(client, '/x/lock', 'ephemeral');
  return client;
}

/** Asks a node to resume a session, as the harness does to prove its death. The node says that it has expired. */
function hearExpired(run, client, witness) {
  run.passBarrier(witness);
  run.drop(client);
  run.alter = refusing('SessionExpired');
  run.connect(client, witness.node);
  client.replica?.clients.delete(client);
  run.passBarrier(witness);
}

function writeUnderQuota(run, { bytes, counted = undefined, ...rest }) {
  const held = { count: 2, bytes: 30 };
  const replicas = [{ node: 1, held, counted: counted ?? held }];
  const value = { folder: '/q', isEnforced: true, replicas, adds: { count: 1, bytes }, ...rest };
  const operation = { kind: 'operation', process: 0, workload: 'quota', f: 'put', value };
  run.record({ ...operation, type: 'ok', call: run.record({ ...operation, type: 'invoke' }) });
}

export const sessionCases = [
  {
    type: 'resumed-after-end',
    breach: 'a node that follows the leader resumes a session which has ended',
    lookAlike: 'that node has not been seen to follow it, and may have a deposed leader',
    story({ run, a, c }, isFaulty) {
      const owner = holder(run, 2);
      run.drop(owner);
      run.wait(TIMEOUT_MS + 100);
      run.expire(owner);
      run.passBarrier(isFaulty ? c : a);
      run.get(isFaulty ? c : a, '/x/lock');
      run.alter = saying({ session: owner.session, grantedMs: TIMEOUT_MS });
      run.connect(owner, 3);
    },
  },
  {
    type: 'stuck-session',
    breach: 'a connection is told for seconds that its session has moved',
    lookAlike: 'it is told once',
    story({ run, b }, isFaulty) {
      const late = { ...b, queue: [] };
      run.alter = (reply) => ({ ...reply, error: 'Timeout', type: 'info' });
      run.connect(late, 3);
      late.replica.clients.delete(late);
      for (let tries = 0; tries < (isFaulty ? 2 : 1); tries++) {
        run.pretend(b, 'setData', { path: '/x', data: '', version: -1 }, (reply) => ({
          ...reply,
          error: 'SessionMoved',
          type: 'info',
        }));
        run.wait(2500);
      }
    },
  },
  {
    type: 'orphaned-ephemeral',
    breach: 'a replica that has applied the close still has the node',
    lookAlike: 'a lagging replica has it after the close was acknowledged',
    story({ run, b }, isFaulty) {
      const owner = holder(run, 1);
      run.spread();
      run.ask(owner, 'close', {});
      if (isFaulty) {
        run.skipOn(2);
        run.spread();
      }
      run.get(b, '/x/lock');
    },
  },
  {
    type: 'orphaned-ephemeral',
    breach: "an unanswered create commits after its session's close",
    lookAlike: 'another session makes a node at that path',
    story({ run, a }, isFaulty) {
      const owner = run.open(2, TIMEOUT_MS);
      const stray = run.lose(owner, 'create', { path: '/x/lock', data: '', mode: 'ephemeral' });
      run.move(owner, 3);
      run.ask(owner, 'close', {});
      run.commit({ ...stray, isZombie: isFaulty });
      if (!isFaulty) holder(run, 2);
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  {
    type: 'orphaned-ephemeral',
    breach: 'the node stays after the leader has called its session expired',
    lookAlike: 'that leader had been deposed, and the session lives on',
    story({ run, a, c }, isFaulty) {
      const owner = holder(run, 2);
      run.drop(owner);
      run.wait(2 * TIMEOUT_MS);
      run.passBarrier(a);
      if (isFaulty) {
        run.expire(owner);
        run.skipOn(1, 2, 3);
        hearExpired(run, owner, a);
      } else {
        run.alter = refusing('SessionExpired');
        run.connect(owner, 1);
        owner.replica.clients.delete(owner);
        run.elect();
        run.move(c, 3);
      }
      run.wait(300);
      run.passBarrier(c);
      run.get(c, '/x/lock');
    },
  },
  {
    type: 'orphaned-ephemeral',
    breach: 'an expiry removes one node of a session and leaves another',
    lookAlike: 'a delete that got no answer removed the one',
    story({ run, a, c }, isFaulty) {
      const owner = holder(run, 2);
      run.create(owner, '/x/other', 'ephemeral');
      run.wait(2 * TIMEOUT_MS);
      if (isFaulty) run.commit({ f: 'reap', args: { path: '/x/other' } });
      else run.commit(run.lose(c, 'delete', { path: '/x/other', version: -1 }));
      run.passBarrier(a);
      run.ask(a, 'getChildren', { path: '/x' });
    },
  },
  {
    type: 'expired-early',
    breach: 'a fresh session ends, on an ensemble that has given some other id twice',
    lookAlike: 'its own id may have gone to a twin too, whose handshake got no answer',
    lookAlikeNotes: ['duplicate-session-id'],
    story({ run, a }, isFaulty) {
      for (const node of [1, 2]) run.open(node, TIMEOUT_MS, { nextId: '0xff5bf49def8a0000' });
      if (!isFaulty) {
        run.alter = () => ({ error: 'Timeout', type: 'info' });
        const twin = run.open(2);
        twin.replica.clients.delete(twin);
      }
      run.expire(holder(run, 1, { nextId: '0xff5bf49def8a0001' }));
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  {
    type: 'lost-ephemeral',
    breach: 'the node goes while its session goes on writing',
    lookAlike: 'the session expired while a lagging follower still answered it',
    story({ run, a }, isFaulty) {
      const owner = holder(run, 2);
      run.wait(1.5 * TIMEOUT_MS);
      if (isFaulty) run.commit({ f: 'reap', args: { path: '/x/lock' } });
      else run.expire(owner);
      run.passBarrier(a);
      run.get(a, '/x/lock');
      if (isFaulty) run.passBarrier(owner);
      else run.get(owner, '/x/lock');
    },
  },
  {
    type: 'lost-ephemeral',
    breach: 'an election takes the node of a live session',
    lookAlike: "another session's unanswered delete does",
    story({ run, c }, isFaulty) {
      const owner = holder(run, 2);
      if (isFaulty) run.commit({ f: 'reap', args: { path: '/x/lock' } });
      else run.commit(run.lose(c, 'delete', { path: '/x/lock', version: -1 }));
      run.elect();
      run.move(owner, 3);
      run.create(owner, '/x/lock', 'ephemeral');
    },
  },
  {
    type: 'expired-early',
    breach: 'a session goes within its timeout of its opening',
    lookAlike: 'it goes just after that',
    story({ run, a }, isFaulty) {
      const owner = holder(run, 2);
      run.wait(TIMEOUT_MS * (isFaulty ? 0.9 : 1));
      run.expire(owner);
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  {
    type: 'expired-early',
    breach: 'a session goes soon after the leader answered its read',
    lookAlike: 'it goes soon after a follower answered its write',
    story({ run, c }, isFaulty) {
      const owner = holder(run, isFaulty ? 1 : 2);
      run.wait(0.8 * TIMEOUT_MS);
      if (isFaulty) run.get(owner, '/x');
      else run.passBarrier(owner);
      run.wait(0.4 * TIMEOUT_MS);
      run.expire(owner);
      run.passBarrier(c);
      run.get(c, '/x/lock');
    },
  },
  {
    type: 'expired-early',
    breach: 'a session goes soon after a request that its follower has long since passed on',
    lookAlike: 'no write shows that the follower has answered a ping since',
    options: () => ({ capabilities: capabilitiesOf('3.9.7') }),
    story({ run, c }, isFaulty) {
      const owner = run.open(2, 10_000);
      run.create(owner, '/x/lock', 'ephemeral');
      run.wait(5000);
      run.get(owner, '/x');
      run.wait(4000);
      run.passBarrier(owner);
      if (isFaulty) run.passBarrier(owner);
      run.wait(2000);
      run.expire(owner);
      run.passBarrier(c);
      run.get(c, '/x/lock');
    },
  },
  {
    type: 'expired-early',
    breach: 'an old session goes soon after a resume that it had outlived',
    lookAlike: 'its expiry may have been under way at that resume',
    story({ run, a }, isFaulty) {
      const owner = holder(run, 2);
      run.wait(5 * TIMEOUT_MS);
      run.move(owner, 3);
      if (isFaulty) run.wait(TIMEOUT_MS / 2);
      run.passBarrier(owner);
      run.expire(owner);
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  {
    type: 'expired-early',
    breach: 'a fresh session is called expired when it moves',
    lookAlike: 'it is a local session',
    options: (isFaulty) => ({ localSessions: !isFaulty }),
    story({ run, a }) {
      hearExpired(run, run.open(2, TIMEOUT_MS), a);
    },
  },
  {
    type: 'expired-early',
    breach: 'a fresh session goes by itself',
    lookAlike: 'its close got no answer',
    story({ run, a }, isFaulty) {
      const owner = holder(run, 2);
      if (!isFaulty) run.lose(owner, 'close', {});
      run.expire(owner);
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  ...[
    ['a new leader gave it its timeout again', (run) => run.elect()],
    [
      'a fault was in force',
      (run) => {
        for (const active of [true, false]) run.note('rule', { id: 1, on: 'links', active, description: 'a delay' });
      },
    ],
    ['the harness stalled', (run) => run.note('stall', { ms: 3000 }), /stalled for 3 s/],
  ].map(([lookAlike, excuse, lookAlikeDoubt]) => ({
    type: 'never-expired',
    breach: 'a session is resumed after five timeouts of silence',
    lookAlike,
    lookAlikeDoubt,
    story({ run }, isFaulty) {
      const owner = holder(run, 2);
      run.drop(owner);
      run.wait(4 * TIMEOUT_MS);
      if (!isFaulty) excuse(run);
      run.passBarrier(run.open(1));
      run.wait(TIMEOUT_MS);
      run.move(owner, 1);
      run.ask(owner, 'close', {});
      run.passBarrier(run.open(1));
    },
  })),
  {
    type: 'never-expired',
    breach: "a silent session's node lasts for five timeouts",
    lookAlike: 'its client was connected, and so was pinging',
    story({ run, a }, isFaulty) {
      const owner = holder(run, 2);
      if (isFaulty) run.drop(owner);
      run.wait(5 * TIMEOUT_MS);
      run.passBarrier(a);
      run.get(a, '/x/lock');
    },
  },
  {
    type: 'write-after-close',
    breach: "a write commits after its session's close",
    lookAlike: 'it commits before the close, and is answered after it',
    story({ run }, isFaulty) {
      const client = run.open(2);
      const closer = { ...client, queue: [], replica: undefined };
      run.send(client, 'setData', { path: '/x', data: 'last', version: -1 });
      client.queue[0].isZombie = true;
      if (!isFaulty) run.serve(client);
      run.connect(closer, 1);
      run.ask(closer, 'close', {});
      // The first node has not heard that the session moved, and keeps the connection.
      run.skipOn(2);
      client.session = undefined;
      run.serve(client);
      run.alter = (reply) => {
        client.session = closer.session;
        return reply;
      };
      run.spread();
    },
  },
  {
    type: 'session-changed',
    breach: 'a resume gives another id',
    lookAlike: 'a client that is told of its expiry opens a new session',
    story({ run, a }, isFaulty) {
      const client = run.open(2, TIMEOUT_MS);
      run.drop(client);
      if (isFaulty) {
        run.alter = saying({ session: '0x77' });
        run.connect(client, 3);
      } else {
        run.wait(TIMEOUT_MS);
        run.expire(client);
        hearExpired(run, client, a);
        run.open(3);
      }
    },
  },
  ...[
    ['the node served nobody else either', () => {}],
    [
      'a fault was in force',
      (run, other) => {
        run.note('rule', { id: 1, on: 'links', active: true, description: 'a hold' });
        run.passBarrier(other);
        run.note('rule', { id: 1, on: 'links', active: false, description: 'a hold' });
      },
    ],
    [
      'the harness stalled',
      (run, other) => {
        run.passBarrier(other);
        run.stall(1000);
      },
      /stalled for 1 s/,
    ],
  ].map(([lookAlike, meanwhile, lookAlikeDoubt]) => ({
    type: 'stuck-session',
    breach: "a request times out while its node serves others' writes",
    lookAlike,
    lookAlikeDoubt,
    story({ run, b }, isFaulty) {
      const client = run.open(2);
      run.send(client, 'getData', { path: '/x' });
      run.wait(1500);
      if (isFaulty) run.passBarrier(b);
      else meanwhile(run, b);
      run.wait(1500);
      run.drop(client, 'client', 'Timeout');
    },
  })),
  {
    type: 'stuck-session',
    breach: 'a pipelined request times out long after the one before it was answered',
    lookAlike: 'the one before it was answered just then',
    story({ run, b }, isFaulty) {
      const client = run.open(2);
      for (const path of ['/', '/x']) run.send(client, 'getData', { path });
      if (isFaulty) run.serve(client);
      run.wait(1500);
      run.passBarrier(b);
      run.wait(1000);
      if (!isFaulty) run.serve(client);
      run.wait(500);
      run.drop(client, 'client', 'Timeout');
    },
  },
  {
    type: 'duplicate-session-id',
    breach: 'two sessions get one id',
    lookAlike: "an old release's seed has overwritten the server's number in it",
    lookAlikeNotes: ['duplicate-session-id'],
    story({ run }, isFaulty) {
      const nextId = isFaulty ? '0x15bf49def8a0000' : '0xff5bf49def8a0000';
      for (const node of [1, 2]) run.open(node, TIMEOUT_MS, { nextId });
    },
  },
  {
    type: 'duplicate-session-id',
    breach: 'a server gives an id again',
    lookAlike: 'its clock had been set back',
    lookAlikeNotes: ['duplicate-session-id'],
    story({ run }, isFaulty) {
      const traits = { nextId: '0x15bf49def8a0000' };
      run.ask(run.open(2, TIMEOUT_MS, traits), 'close', {});
      if (!isFaulty) run.note('clock', { node: 2, offsetMs: -5000 });
      run.passBarrier(run.open(2, TIMEOUT_MS, traits));
    },
  },
  {
    type: 'two-lock-holders',
    breach: 'an old holder writes after the lock has passed on',
    lookAlike: 'it only learns late that it had held the lock',
    checkers: [lockChecker],
    story({ run, a, b }, isFaulty) {
      const perform = (f, { session }, token) => {
        const operation = { kind: 'operation', process: 0, workload: 'lock', f, value: { lock: 'l', session, token } };
        run.record({ ...operation, type: 'ok', call: run.record({ ...operation, type: 'invoke' }) });
      };
      perform('acquire', b, '0x2');
      perform('acquire', a, '0x1');
      if (isFaulty) perform('write', a, '0x1');
      perform('write', b, '0x2');
    },
  },
  {
    type: 'wrong-quota',
    breach: 'a replica has miscounted the bytes under a quota',
    lookAlike: 'it has counted them rightly',
    checkers: [quotaChecker],
    story: ({ run }, isFaulty) => writeUnderQuota(run, { counted: { count: 2, bytes: isFaulty ? 20 : 30 }, bytes: 10 }),
  },
  {
    type: 'wrong-quota',
    breach: 'a write past a hard limit is allowed',
    lookAlike: 'enforceQuota is off',
    checkers: [quotaChecker],
    story: ({ run }, isFaulty) => writeUnderQuota(run, { bytes: 11, isEnforced: isFaulty }),
  },
  {
    type: 'wrong-quota',
    breach: 'a write that just meets a hard limit is refused',
    lookAlike: 'it is one byte more',
    checkers: [quotaChecker],
    story: ({ run }, isFaulty) => writeUnderQuota(run, { bytes: isFaulty ? 10 : 11, isRefused: true }),
  },
];
