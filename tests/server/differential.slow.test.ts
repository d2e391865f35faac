import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { builtinTarget } from '../../systems/zookeeper/targets/builtin.js';
import { resolveTarget } from '../../systems/zookeeper/targets/resolve.js';
import { lacksCommands } from '../support/tools.js';
import { connect, ensemble, range } from './support/fixtures.js';
import { LOGINS, request, watchLists } from './support/requests.js';

const SESSIONS = 3;
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const TURNS = 3000;

const session = fc.nat(SESSIONS - 1);
const turn = fc.oneof(
  { weight: 60, arbitrary: fc.record({ session, pipelined: fc.array(request, { minLength: 1, maxLength: 5 }) }) },
  { weight: 1, arbitrary: fc.record({ session, resume: watchLists, staleBy: fc.nat(30) }) },
  { weight: 1, arbitrary: fc.record({ session, close: fc.constant(true) }) },
);

/** While a setACL is in flight, ZooKeeper judges later writes by the old ACL or the new, as its threads run (ZOOQUAKE-3). */
async function pipeline(client, requests) {
  const outcomes = [];
  for (const each of requests) {
    outcomes.push(client.call(each.op, each));
    if (each.op === 'setAcl') await outcomes.at(-1);
  }
  return Promise.all(outcomes);
}

/** One server's side of the comparison. It gives all that its clients saw, with ids renamed in order of appearance. */
class Side {
  clients = [];
  ids = new Map();
  zxids = [];

  constructor(readonly node) {}

  async open(index, resume = {}) {
    this.clients[index] = await connect(this.node, resume);
    if (!LOGINS[index]) return;
    await this.clients[index].must('auth', { scheme: 'digest', credentials: Buffer.from(LOGINS[index]) });
  }

  async play({ session, pipelined, resume, staleBy }) {
    const client = this.clients[session];
    let outcomes;
    if (pipelined) outcomes = await pipeline(client, pipelined);
    else if (resume) {
      await this.open(session, client.session);
      outcomes = [await this.clients[session].call('setWatches2', { ...resume, since: this.zxids.at(-staleBy) ?? 0n })];
    } else {
      outcomes = [await client.call('closeSession')];
      await this.open(session);
    }
    // An event comes before any reply that follows its change.
    const pings = await Promise.all(this.clients.map((each) => each.call('ping')));
    this.zxids.push(pings[0].zxid);
    const events = this.clients.map((each) => each.events.splice(0));
    // A session's ephemerals go in no set order.
    if (!pipelined && !resume)
      for (const list of events) list.sort((a, b) => (a.path + a.type < b.path + b.type ? -1 : 1));
    return this.normalize({ outcomes, events, pings, timeoutMs: this.clients[session].session.timeoutMs });
  }

  normalize(seen) {
    const replace = (key, value) => {
      if (key === 'ctime' || key === 'mtime') return value > 0;
      if (key === 'children' || key === 'paths') return value.toSorted();
      if (key === 'identities') return value.map(({ scheme, id }) => `${scheme}:${id}`).sort();
      if (typeof value !== 'bigint') return value;
      if (value === 0n || value === -1n) return Number(value);
      if (!this.ids.has(value)) this.ids.set(value, `#${this.ids.size}`);
      return this.ids.get(value);
    };
    return JSON.parse(JSON.stringify(seen, replace));
  }
}

describe.skipIf(lacksCommands('java', 'mvn'))('beside ZooKeeper 3.9.6', () => {
  test('random requests give the same results, errors, Stats and events', async () => {
    const never = 'znode.container.checkIntervalMs';
    const zookeeper = await resolveTarget({
      target: { kind: 'release', version: '3.9.6' },
      runtime: 'process',
      jvmArgs: [`-D${never}=9999999`],
    });
    const sides = await Promise.all(
      [builtinTarget(), zookeeper].map(async (target) => {
        const side = new Side((await ensemble(1, { [never]: '9999999', forceSync: 'no' }, target)).nodes[0]);
        for (const index of range(SESSIONS)) await side.open(index);
        return side;
      }),
    );

    const seen = new Set();
    for (const [index, next] of fc.sample(turn, { seed: SEED, numRuns: TURNS }).entries()) {
      const [ours, theirs] = await Promise.all(sides.map((side) => side.play(next)));
      expect(ours, `turn ${index}: ${fc.stringify(next)}`).toEqual(theirs);
      for (const [at, { error }] of theirs.outcomes.entries()) seen.add(error ?? next.pipelined?.[at].op);
      for (const { type } of theirs.events.flat()) seen.add(type);
    }

    expect([...seen]).toEqual(
      expect.arrayContaining([
        ...['create', 'create2', 'createContainer', 'createTtl', 'delete', 'setData', 'setAcl', 'multi', 'multiRead'],
        ...['getAcl', 'getEphemerals', 'getAllChildrenNumber', 'addWatch', 'checkWatches', 'removeWatches'],
        ...['NoNode', 'NodeExists', 'NotEmpty', 'BadVersion', 'NoAuth', 'InvalidACL', 'BadArguments', 'NoWatcher'],
        ...['NoChildrenForEphemerals', 'NodeCreated', 'NodeDeleted', 'NodeDataChanged', 'NodeChildrenChanged'],
      ]),
    );
  }, 240_000);
});
