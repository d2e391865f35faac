import { atZxid, refusing, saying, withStat } from '../support/script.js';
import { digestAcl } from '../support/store.js';

const PRIVATE = [digestAcl('ann:secret')];

export const orderCases = [
  {
    type: 'zxid-order',
    breach: 'a write commits before one that was acknowledged before it was sent',
    lookAlike: 'it overtakes one that is still in flight',
    story({ run, a, b }, isFaulty) {
      if (isFaulty) {
        run.commit({ f: 'nothing' });
        const unused = run.log.at(-1).zxid;
        run.set(a, '/x', 'first');
        run.pretend(b, 'multi', { steps: [{ f: 'check', path: '/', version: -1 }] }, () => ({
          answer: { results: [{}] },
          zxid: unused,
        }));
      } else {
        run.send(a, 'setData', { path: '/x', data: 'first', version: -1 });
        run.passBarrier(b);
        run.serve(a);
      }
    },
  },
  {
    type: 'zxid-order',
    breach: 'two writes share a zxid',
    lookAlike: 'zxids have gaps, and a new epoch counts from one',
    story({ run, a, b }, isFaulty) {
      run.send(b, 'create', { path: '/y', data: '', mode: 'persistent' });
      const { zxid } = run.set(a, '/x', 'first');
      if (isFaulty) run.alter = atZxid(zxid);
      else run.commit({ f: 'nothing' });
      run.serve(b);
      run.spread();
      run.elect();
      run.set(run.open(1), '/x', 'second');
    },
  },
  {
    type: 'reordered-request',
    breach: 'pipelined requests are answered out of order',
    lookAlike: 'a login overtakes the queue',
    story({ run, b }, isFaulty) {
      run.send(b, 'getData', { path: '/x' });
      if (isFaulty) run.send(b, 'exists', { path: '/x' });
      else run.send(b, 'addAuth', { scheme: 'digest', credentials: 'ann:secret' });
      b.queue.reverse();
      run.serve(b);
      run.serve(b);
    },
  },
  {
    type: 'reordered-request',
    breach: 'a refusal with no zxid overtakes an earlier request',
    lookAlike: 'it comes in its turn',
    story({ run, b }, isFaulty) {
      run.send(b, 'getData', { path: '/x' });
      if (!isFaulty) run.serve(b);
      run.send(b, 'create', { path: '/x/a', data: '', mode: 'persistent', acl: [] });
      run.settle(b, b.queue.pop(), { error: 'InvalidACL' });
      run.serve(b);
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a reconfig answers with a list that still has the node which was to leave',
    lookAlike: 'the list is the one that was asked for',
    story({ run, a }, isFaulty) {
      run.note('members', { voters: [1, 2, 3, 4], observers: [] });
      run.note('members', { voters: [1, 2, 3], observers: [] });
      run.ask(a, 'reconfig', { leaving: '4' }, saying({ listed: isFaulty ? [1, 2, 3, 4] : [1, 2, 3] }));
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a reconfig is refused as malformed',
    lookAlike: 'it is refused since another is under way',
    story({ run, a }, isFaulty) {
      run.ask(a, 'reconfig', { leaving: '4' }, refusing(isFaulty ? 'BadArguments' : 'ReconfigInProgress'));
    },
  },
  {
    type: 'reordered-request',
    breach: 'pipelined writes commit out of order',
    lookAlike: 'an unanswered write commits after later writes of its session on the same server',
    story({ run, b }, isFaulty) {
      const write = (data) => ['setData', { path: '/x', data, version: -1 }];
      if (isFaulty) {
        run.send(b, ...write('first'));
        run.send(b, ...write('second'));
        b.queue.reverse();
        for (const request of b.queue) run.commit(request);
        return;
      }
      const stray = run.lose(b, ...write('first'));
      run.move(b, 2);
      run.ask(b, ...write('second'));
      run.get(b, '/x');
      run.commit(stray);
      run.spread();
      run.get(b, '/x');
    },
  },
  {
    type: 'reordered-request',
    breach: 'an unanswered delete commits after its session has written through another server',
    lookAlike: 'its session has only read there',
    story({ run, a, b }, isFaulty) {
      const stray = run.lose(b, 'delete', { path: '/x', version: -1 });
      run.move(b, 3);
      if (isFaulty) run.create(b, '/y');
      run.get(b, '/x');
      run.commit(stray);
      run.passBarrier(a);
      run.get(a, '/x');
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a sequential create is refused with NodeExists',
    lookAlike: 'a node was made by hand with the name that it was due',
    story({ run, a }, isFaulty) {
      if (!isFaulty) run.create(a, '/x/n-0000000001');
      run.pretend(a, 'create', { path: '/x/n-', data: '', mode: 'persistent-sequential' }, refusing('NodeExists'));
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a multi is refused at a step that its own earlier step made possible',
    lookAlike: 'that step asked for another version than the multi had made',
    story({ run, a }, isFaulty) {
      const steps = [
        { f: 'create', path: '/y', data: '', mode: 'persistent' },
        { f: 'delete', path: '/y', version: isFaulty ? 0 : 1 },
      ];
      run.pretend(a, 'multi', { steps }, (reply) => ({ ...reply, error: 'BadVersion', culprit: 1 }));
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a well-formed write is refused with BadArguments',
    lookAlike: 'its path ends in a slash',
    story({ run, a }, isFaulty) {
      run.pretend(a, 'delete', { path: isFaulty ? '/x' : '/x/', version: -1 }, refusing('BadArguments'));
    },
  },
  {
    type: 'protocol-error',
    breach: 'a reply cannot be read',
    lookAlike: 'the connection is lost before the reply',
    story({ run, a }, isFaulty) {
      if (isFaulty) run.note('protocol-error', { process: a.process, node: 1, detail: '3 bytes too many' });
      run.lose(a, 'getData', { path: '/x' });
    },
  },
  {
    type: 'non-monotonic-read',
    breach: 'a session that moves sees an older state',
    lookAlike: 'another session sees an older state',
    story({ run, a, b }, isFaulty) {
      run.set(a, '/x', 'new');
      b.replica.isStuck = true;
      if (isFaulty) run.move(a, 2);
      run.get(isFaulty ? a : b, '/x');
      b.replica.isStuck = false;
    },
  },
  {
    type: 'non-monotonic-read',
    breach: 'a connection goes back',
    lookAlike: 'a session that is resumed without its last zxid goes back',
    story({ run, a, b }, isFaulty) {
      const old = run.get(b, '/x');
      run.set(a, '/x', 'new');
      if (!isFaulty) {
        a.lastZxid = undefined;
        run.move(a, 2);
      }
      run.get(a, '/x', () => old);
    },
  },
  {
    type: 'stale-new-session',
    breach: 'a new session misses a write that was acknowledged before it',
    lookAlike: 'local sessions are on',
    options: (isFaulty) => ({ localSessions: !isFaulty }),
    story({ run, a, b }) {
      run.set(a, '/x', 'new');
      b.replica.isStuck = true;
      run.get(run.open(2), '/x');
      b.replica.isStuck = false;
    },
  },
  {
    type: 'dirty-read',
    breach: 'a read shows a write that was refused',
    lookAlike: 'it shows one that got no answer',
    story({ run, a, b }, isFaulty) {
      const args = { path: '/x', data: 'dirty', version: isFaulty ? 7 : 0 };
      if (isFaulty) run.ask(a, 'setData', args);
      else run.commit(run.lose(a, 'setData', args));
      const mzxid = run.log.at(-1).zxid;
      run.spread();
      run.get(b, '/x', (reply) => withStat({ version: 1, mzxid })(saying({ data: 'dirty' })(reply)));
    },
  },
  {
    type: 'dirty-read',
    breach: 'a listing shows a child before its create has committed',
    lookAlike: 'it shows the child before its create is acknowledged',
    story({ run, a, b }, isFaulty) {
      run.send(a, 'create', { path: '/x/child', data: '', mode: 'persistent' });
      if (!isFaulty) run.serve(a);
      run.catchUp(b.replica);
      run.ask(b, 'getChildren', { path: '/x' }, saying({ children: ['child'] }));
      run.serve(a);
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a create is refused with NodeExists where there is no node',
    lookAlike: 'an unanswered create had made the node',
    story({ run, a, b }, isFaulty) {
      const args = { path: '/y', data: '', mode: 'persistent' };
      if (!isFaulty) run.commit(run.lose(a, 'create', args));
      run.pretend(b, 'create', args, refusing('NodeExists'));
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a write is refused with NoNode after the node was made',
    lookAlike: 'a read on a lagging replica is',
    story({ run, a, b }, isFaulty) {
      run.create(a, '/y');
      if (isFaulty) run.pretend(b, 'setData', { path: '/y', data: '', version: -1 }, refusing('NoNode'));
      else run.get(b, '/y');
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a compare-and-set matches an old version',
    lookAlike: 'it matches a node that was made again',
    story({ run, a, b }, isFaulty) {
      run.set(a, '/x', 'one');
      if (!isFaulty) {
        run.ask(a, 'delete', { path: '/x', version: -1 });
        run.create(a, '/x');
      }
      const steps = [{ f: 'check', path: '/x', version: 0 }];
      run.pretend(b, 'multi', { steps }, saying({ results: [{}] }));
    },
  },
  {
    type: 'wrong-reply',
    breach: 'a read gives other data than the write that its Stat names',
    lookAlike: 'it gives the data and the Stat of an older write',
    story({ run, a, b }, isFaulty) {
      run.set(a, '/x', 'anew');
      if (isFaulty) run.spread();
      run.get(b, '/x', saying({ data: 'made' }));
    },
  },
  {
    type: 'lost-write',
    breach: 'one read shows half of a multi',
    lookAlike: 'two reads straddle it',
    story({ run, a, b }, isFaulty) {
      const before = run.get(b, '/x').answer;
      const steps = ['/', '/x'].map((path) => ({ f: 'setData', path, data: 'both', version: -1 }));
      run.ask(a, 'multi', { steps });
      if (!isFaulty) run.get(b, '/x');
      run.spread();
      const tear = (reply) => saying({ results: [reply.answer.results[0], before] })(reply);
      run.ask(b, 'multiRead', { paths: ['/', '/x'] }, isFaulty ? tear : undefined);
    },
  },
  {
    type: 'wrong-stat',
    breach: 'a version skips a number',
    lookAlike: 'an unanswered write took that number',
    story({ run, a, b }, isFaulty) {
      if (!isFaulty) run.commit(run.lose(a, 'setData', { path: '/x', data: 'unseen', version: -1 }));
      run.set(b, '/x', 'seen', withStat({ version: 2 }));
    },
  },
  {
    type: 'wrong-stat',
    breach: 'cversion counts a child that nothing removed',
    lookAlike: 'a session expired unseen',
    story({ run, a }, isFaulty) {
      const owner = run.open(2, 200);
      run.create(owner, '/x/child', isFaulty ? 'persistent' : 'ephemeral');
      run.wait(300);
      run.expire(owner);
      run.spread();
      run.get(a, '/x', withStat({ cversion: 2, numChildren: 0, pzxid: run.log.at(-1).zxid }));
    },
  },
  {
    type: 'wrong-stat',
    breach: 'two reads give one write different times',
    lookAlike: 'a later write has an earlier time',
    story({ run, a }, isFaulty) {
      run.wait(1000);
      run.set(a, '/x', 'one');
      if (isFaulty) run.get(a, '/x', withStat({ mtime: 5 }));
      else {
        run.send(a, 'setData', { path: '/x', data: 'two', version: -1 });
        run.serve(a);
        run.log.at(-1).time = 5;
      }
    },
  },
  {
    type: 'wrong-sequence-number',
    breach: 'a number is skipped',
    lookAlike: 'an unanswered create took it',
    story({ run, a, b }, isFaulty) {
      const args = { path: '/x/n-', data: '', mode: 'persistent-sequential' };
      if (!isFaulty) run.commit(run.lose(a, 'create', args));
      run.ask(b, 'create', args, saying({ created: '/x/n-0000000001' }));
    },
  },
  {
    type: 'wrong-sequence-number',
    breach: 'a number is given twice',
    lookAlike: 'the parent was made again',
    story({ run, a }, isFaulty) {
      const args = { path: '/x/n-', data: '', mode: 'persistent-sequential' };
      const { created } = run.ask(a, 'create', args).answer;
      run.ask(a, 'delete', { path: created, version: -1 });
      if (!isFaulty) {
        run.ask(a, 'delete', { path: '/x', version: -1 });
        run.create(a, '/x');
      }
      run.ask(a, 'create', args, saying({ created }));
    },
  },
  {
    type: 'wrong-sequence-number',
    breach: 'a delete takes a number',
    lookAlike: 'the target is one on which deletes count',
    options: (isFaulty) => (isFaulty ? {} : { capabilities: [] }),
    story({ run, a }) {
      const args = { path: '/x/n-', data: '', mode: 'persistent-sequential' };
      run.ask(a, 'delete', { path: run.ask(a, 'create', args).answer.created, version: -1 });
      run.ask(a, 'create', args, saying({ created: '/x/n-0000000002' }));
    },
  },
  {
    type: 'acl-violation',
    breach: 'a stranger reads a private node',
    lookAlike: 'it reads on a replica that has yet to apply the ACL',
    story({ run, a, b }, isFaulty) {
      const { stat } = run.ask(a, 'setAcl', { path: '/x', acl: PRIVATE, version: -1 }).answer;
      if (isFaulty) run.spread();
      run.get(b, '/x', isFaulty ? saying({ data: 'made', stat }) : undefined);
    },
  },
  {
    type: 'acl-violation',
    breach: 'the owner of a private node is refused',
    lookAlike: 'someone with the wrong password is',
    story({ run, a }, isFaulty) {
      run.ask(a, 'setAcl', { path: '/x', acl: PRIVATE, version: -1 });
      run.ask(a, 'addAuth', { scheme: 'digest', credentials: isFaulty ? 'ann:secret' : 'ann:guess' });
      run.set(a, '/x', 'mine');
    },
  },
  {
    type: 'false-not-empty',
    breach: 'a delete is refused after the close that emptied the node',
    lookAlike: 'it is refused while that close is in flight',
    story({ run, a, b }, isFaulty) {
      run.create(b, '/x/child', 'ephemeral');
      run.send(b, 'close', {});
      if (isFaulty) run.serve(b);
      run.pretend(a, 'delete', { path: '/x', version: -1 }, refusing('NotEmpty'));
      run.serve(b);
    },
  },
  {
    type: 'stale-read-after-sync',
    breach: "a follower of the write's own leader misses it",
    lookAlike: 'it misses a write that was acknowledged after the sync was sent',
    story({ run, a, b }, isFaulty) {
      if (isFaulty) run.set(a, '/x', 'new');
      run.ask(b, 'sync', { path: '/' });
      if (!isFaulty) run.set(a, '/x', 'new');
      run.get(b, '/x');
    },
  },
  {
    type: 'stale-read-after-sync',
    breach: "a follower's reply dates from before a write to another node",
    lookAlike: "the leader's does",
    story({ run, a, b, c }, isFaulty) {
      run.create(c, '/other');
      run.ask(isFaulty ? b : a, 'sync', { path: '/' });
      run.get(isFaulty ? b : a, '/x');
    },
  },
  {
    type: 'stale-read-after-sync',
    breach: 'a follower misses a write just before it loses its leader',
    lookAlike: 'a node whose role was in doubt when the connection was made does',
    story({ run, a, b }, isFaulty) {
      if (isFaulty) run.wait(1000);
      run.set(a, '/x', 'new');
      run.ask(b, 'sync', { path: '/' });
      run.get(b, '/x');
      run.note('role', { node: 2, role: 'none' });
    },
    lookAlikeNotes: ['stale-read-after-sync'],
  },
  {
    type: 'acl-violation',
    breach: 'a write passes the ACL of a node that unanswered writes could have replaced, but did not',
    lookAlike: 'they did',
    story({ run, a, b, c }, isFaulty) {
      run.ask(a, 'setAcl', { path: '/x', acl: [{ perms: 17, scheme: 'world', id: 'anyone' }], version: -1 });
      const strays = [
        run.lose(b, 'delete', { path: '/x', version: -1 }),
        run.lose(c, 'create', { path: '/x', data: 'again', mode: 'persistent' }),
      ];
      const child = { path: '/x/child', data: 'made', mode: 'persistent' };
      if (isFaulty) run.pretend(a, 'create', child, saying({ created: child.path }));
      else {
        for (const stray of strays) run.commit(stray);
        run.ask(a, 'create', child);
      }
      run.get(a, '/x');
    },
  },
  {
    type: 'ttl-expired-early',
    breach: 'a TTL node goes before its time',
    lookAlike: "the leader's clock was set forward",
    story({ run, a }, isFaulty) {
      run.create(a, '/brief', 'ttl', { ttlMs: 1000 });
      if (!isFaulty) run.note('clock', { node: 1, offsetMs: 900 });
      run.wait(200);
      run.commit({ f: 'reap', args: { path: '/brief' } });
      run.spread();
      run.get(a, '/brief');
    },
  },
  {
    type: 'ttl-expired-early',
    breach: 'a write does not renew a TTL node',
    lookAlike: 'the write came when its removal may have been under way',
    story({ run, a }, isFaulty) {
      run.create(a, '/brief', 'ttl', { ttlMs: 1000 });
      run.wait(isFaulty ? 900 : 1050);
      run.set(a, '/brief', 'renewed');
      run.wait(200);
      run.commit({ f: 'reap', args: { path: '/brief' } });
      run.spread();
      run.get(a, '/brief');
    },
  },
  {
    type: 'non-linearizable',
    breach: 'a read after a barrier misses an acknowledged write',
    lookAlike: 'a read with no barrier does',
    story({ run, a, b }, isFaulty) {
      const old = run.get(b, '/x').answer;
      run.set(a, '/x', 'new');
      if (isFaulty) run.passBarrier(b);
      run.get(b, '/x', saying(old));
    },
  },
  {
    type: 'non-linearizable',
    breach: 'a compare-and-set of the present version is refused',
    lookAlike: 'an unanswered write had raised the version',
    story({ run, a, b }, isFaulty) {
      if (!isFaulty) run.commit(run.lose(a, 'setData', { path: '/x', data: 'unseen', version: -1 }));
      run.pretend(b, 'setData', { path: '/x', data: 'mine', version: 0 }, refusing('BadVersion'));
    },
  },
];
