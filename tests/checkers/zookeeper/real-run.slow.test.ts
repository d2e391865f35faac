import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { jsonLines, zooquake } from '../../support/cli.js';
import { lacksCommands } from '../../support/tools.js';
import { judged, typesOf } from './support/script.js';

const answered = (events, name) =>
  events.filter(({ kind, type, f }) => kind === 'request' && type === 'ok' && f === name);
const lastReplica = (events) => events.findLast(({ f }) => f === 'replica');
const withValue = (event, fields) => ({ ...event, value: { ...event.value, ...fields } });
const isRegister = ({ path }) => path.startsWith('/register/');

/** By the type of finding: the checker that must make it, and the one event that is falsified. */
const ALTERED = {
  'orphaned-ephemeral': [
    'ephemerals',
    (events) => {
      const closed = new Set(answered(events, 'close').map(({ session }) => session));
      const { path, data, stat } = answered(events, 'getData').find(({ value }) =>
        closed.has(value.stat.ephemeralOwner),
      ).value;
      const replica = lastReplica(events);
      return withValue(replica, { entries: [...replica.value.entries, { path, data, stat }] });
    },
  ],
  'lost-ephemeral': [
    'ephemerals',
    (events) => {
      const deleted = new Set(events.filter(({ f }) => f === 'delete').map(({ value }) => value.path));
      const creates = answered(events, 'create').filter(({ value }) => value.mode === 'ephemeral-sequential');
      const lastCreates = new Map(creates.map(({ session, zxid }) => [session, BigInt(zxid)]));
      const aliveAt = new Map(creates.map(({ session, value }) => [value.created, lastCreates.get(session)]));
      const mustStay = ({ value, zxid }) =>
        value.children.find((name) => {
          const path = `${value.path}/${name}`;
          return !deleted.has(path) && aliveAt.get(path) > BigInt(zxid);
        });
      const listing = answered(events, 'getChildren').find(mustStay);
      return withValue(listing, { children: listing.value.children.filter((name) => name !== mustStay(listing)) });
    },
  ],
  'non-linearizable': [
    'linearizability',
    (events) => {
      const writes = answered(events, 'setData').filter(({ value }) => isRegister(value));
      const earlierThan = ({ call, value }) =>
        writes.find((write) => write.index < call && write.value.path === value.path);
      const write = writes.find(earlierThan);
      return withValue(write, { stat: { ...write.value.stat, version: earlierThan(write).value.stat.version } });
    },
  ],
  'lost-write': [
    'durability',
    (events) => {
      const { path } = answered(events, 'setData').find(({ value }) => isRegister(value)).value;
      const replica = lastReplica(events);
      return withValue(replica, { entries: replica.value.entries.filter((entry) => entry.path !== path) });
    },
  ],
  'diverged-replica': [
    'replicas',
    (events) => {
      const replica = lastReplica(events);
      const [root, ...others] = replica.value.entries;
      return withValue(replica, {
        entries: [{ ...root, stat: { ...root.stat, mtime: root.stat.mtime + 1 } }, ...others],
      });
    },
  ],
  'failed-restart': [
    'recovery',
    (events) =>
      withValue(
        events.findLast(({ f }) => f === 'recovery'),
        { serving: false, running: false },
      ),
  ],
  'zxid-order': [
    'order',
    (events) => {
      const creates = answered(events, 'create');
      return { ...creates.at(-1), zxid: creates[0].zxid };
    },
  ],
  'wrong-stat': [
    'order',
    (events) => {
      const write = answered(events, 'setData').find(({ value }) => isRegister(value));
      return withValue(write, { stat: { ...write.value.stat, aversion: 1 } });
    },
  ],
};

describe.skipIf(lacksCommands('java', 'mvn'))('the history of a run on ZooKeeper 3.9.6', () => {
  let store;
  let events;

  beforeAll(async () => {
    store = mkdtempSync(join(tmpdir(), 'zooquake-test-'));
    const args = ['--workload', 'mixed', '--nemesis', 'partition', '--time-limit', '12s', '--seed', '1'];
    const { stdout } = await zooquake(['test', '--zookeeper', '3.9.6', ...args, '--store', store, '--json']);
    events = jsonLines(readFileSync(join(jsonLines(stdout)[0].run, 'history.jsonl'), 'utf8'));
  });
  afterAll(() => rmSync(store, { recursive: true, force: true }));

  test('has no finding as it is, with at least 90% of its replies checked exactly', () => {
    const { anomalies, checkers } = judged(events);
    // A busy leader really does answer a handshake so now and then (ZOOQUAKE-9).
    expect(anomalies.filter(({ message }) => !message.includes('bare reply header with SessionExpired'))).toEqual([]);
    expect(checkers.find(({ name }) => name === 'order').figures.percentExact).toBeGreaterThanOrEqual(90);
  });

  test.each(Object.keys(ALTERED))('shows %s with one fact altered', (type) => {
    const [checker, alter] = ALTERED[type];
    const event = alter(events);
    const { anomalies, checkers } = judged(events.with(event.index, event));
    expect(typesOf(anomalies)).toContain(type);
    expect(checkers.find(({ name }) => name === checker).verdict).toBe('invalid');
    expect(anomalies.filter((found) => found.type === type).flatMap((found) => found.events)).toContain(event.index);
  });
});
