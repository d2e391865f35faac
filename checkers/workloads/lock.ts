import { groupBy } from '../../history/collections.js';
import type { Checker, History, OperationCall } from '../../history/history.js';
import { isDue } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import { compareZxids } from '../../systems/zookeeper/history/ids.js';
import { runningTotals } from '../collections.js';
import { eventsOfWitnesses, witnessOf } from '../witness.js';
import { finding } from '../zookeeper/sentences.js';

/** An acquire or a write that succeeded. A write has the version that it gave the guarded znode. */
type Held = OperationCall & { value: { lock: string; session: Id; token: Id; version?: number } };

const outranks = (a: Held, b: Held): boolean => compareZxids(a.value.token, b.value.token) > 0;

const heldIn = ({ operations }: History): Held[] =>
  operations.filter(({ workload, type }) => workload === 'lock' && type === 'ok') as Held[];
const totalsOf = runningTotals();

/**
 * A client may believe that it holds a lock long after it has lost it, and may learn of its turn too late. So only a
 * write through the holder's own session proves a tenure: that must fail once the lock has passed on.
 */
export const lockChecker: Checker = {
  name: 'lock',
  reads: 'parts',
  // Of each lock, the acquire with the highest token and the last write stand for all before them.
  keeps(history, wholeFrom) {
    const early = heldIn(history).filter(({ completed }) => completed < wholeFrom);
    return [...groupBy(early, ({ f, value }) => `${f} ${value.lock}`).values()].map((alike) =>
      alike.reduce((a, b) => (outranks(b, a) || (b.value.version ?? 0) > (a.value.version ?? 0) ? b : a)),
    );
  },
  check(history) {
    const held = heldIn(history);
    const anomalies = [...new Set(held.map(({ value }) => value.lock))].flatMap((lock) => {
      const ofLock = held.filter(({ value }) => value.lock === lock);
      const writes = ofLock.filter(({ f }) => f === 'write');
      return overlapInTime(ofLock, writes) ?? overlapInWrites(writes) ?? [];
    });
    const tenures = [...groupBy(held, ({ value }) => `${value.lock} ${value.token}`).values()].filter(([first]) =>
      isDue(history, first.completed),
    ).length;
    return { anomalies, figures: totalsOf(history, { tenures }) };
  },
};

/** A write that was sent when a later holder already had the lock. */
function overlapInTime(held: Held[], writes: Held[]): Anomaly | undefined {
  const acquires = held.filter(({ f }) => f === 'acquire').sort((a, b) => a.completed - b.completed);
  let newest: Held | undefined;
  let next = 0;
  for (const write of writes) {
    for (let acquire = acquires[next]; acquire && acquire.completed < write.invoked; acquire = acquires[++next]) {
      if (!newest || outranks(acquire, newest)) newest = acquire;
    }
    if (newest && outranks(newest, write)) return overlap(write, newest, 'had acquired it');
  }
  return undefined;
}

/** In the guarded znode's own order of writes, a token that falls or that passes to another session. */
function overlapInWrites(writes: Held[]): Anomaly | undefined {
  let previous: Held | undefined;
  for (const write of writes.toSorted((a, b) => (a.value.version ?? 0) - (b.value.version ?? 0))) {
    const isSameTenure = previous?.value.token === write.value.token && previous.value.session === write.value.session;
    if (previous && !isSameTenure && !outranks(write, previous)) return overlap(write, previous, 'had written');
    previous = write;
  }
  return undefined;
}

function overlap(write: Held, other: Held, deed: string): Anomaly {
  const { lock, session, token } = write.value;
  const facts = { lock, session, zxid: token, otherSession: other.value.session, otherZxid: other.value.token, deed };
  const operations = [other, write].map((call) => witnessOf(call, `${call.f} with token ${call.value.token}`));
  return finding('two-lock-holders', facts, eventsOfWitnesses(operations), { kind: 'operations', operations });
}
