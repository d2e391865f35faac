// What contenders do in a test, and what they have to keep up with.

import type { Random } from '../../../harness/random.js';
import type { Time } from '../../../harness/time.js';
import type { LockKind } from '../history/library-notes.js';
import { LEARNING_MS } from '../history/library-notes.js';
import type { Contender } from './contender.js';
import type { Referee } from './contest.js';
import { guardedBy, PATHS, PLACES, UNRECORDED } from './contest.js';

const WEEK_MS = 7 * 86_400_000;
const REST_MS = 100;
const LONG_HOLD_CHANCE = 0.1;
const CACHED_ZNODES = 12;

/** A command may never return, and the load must end all the same. */
const unlessStopped = <T>(time: Time, command: Promise<T>): Promise<T | undefined> => time.within(WEEK_MS, command);

/** Keeps one life of a contender busy with all that its library has, until `time` stops. */
export async function contend(contender: Contender, hasLocks: boolean, time: Time, random: Random): Promise<void> {
  async function takeTurns(path: string, kinds: LockKind[], stream: Random): Promise<void> {
    while (contender.isAlive) {
      await time.sleep(stream.integer(1, REST_MS));
      const claim = await unlessStopped(time, contender.acquire(path, stream.pick(kinds)));
      if (!claim) continue;
      // Two holders are a finding only once they have had time to learn of each other.
      await time.sleep(stream.chance(LONG_HOLD_CHANCE) ? 1.5 * LEARNING_MS : stream.integer(1, REST_MS));
      if (claim.kind === 'mutex') await unlessStopped(time, contender.write(path, guardedBy(path)));
      await unlessStopped(time, contender.release(claim));
    }
  }

  async function lead(): Promise<void> {
    void contender.elect(PATHS.election);
    while (contender.isAlive) {
      await time.sleep(REST_MS);
      if (contender.holds(PATHS.election))
        await unlessStopped(time, contender.write(PATHS.election, guardedBy(PATHS.election)));
    }
  }

  void contender.cache(PATHS.cache);
  if (!hasLocks) return;
  const tasks = [
    lead(),
    takeTurns(PATHS.mutex, ['mutex'], random.fork('mutex')),
    takeTurns(PATHS.readWrite, ['read', 'write'], random.fork('read-write')),
  ];
  await Promise.all(tasks.map((task) => time.untilStopped(task)));
}

/** Creates, changes and deletes the cached znodes. Old ones come to rest, so that a missed change is not made good. */
export async function churn(referee: Referee, time: Time, random: Random): Promise<never> {
  const { client } = referee;
  for (let turn = 0; ; turn++) {
    await time.sleep(REST_MS);
    if (!(await referee.connect())) continue;
    const path = `${PLACES.cache}/n${Math.floor(turn / CACHED_ZNODES) + random.integer(0, CACHED_ZNODES)}`;
    const data = `${turn}`;
    const verb = random.pick(['create', 'create', 'setData', 'setData', 'delete'] as const);
    if (verb === 'create') await referee.create(path, data);
    else if (verb === 'delete') await client.send('delete', { path, version: -1 }, UNRECORDED);
    else await client.send('setData', { path, data, version: -1 }, UNRECORDED);
  }
}
