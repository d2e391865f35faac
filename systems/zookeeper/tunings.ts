// Settings that change which code a server runs, and not what it promises. Releases ignore the keys that they lack.

import type { Random } from '../../harness/random.js';
import type { Settings } from '../../harness/target.js';

/** Each row has the alternatives for one thing. By default, a short run takes no snapshot and begins no second log. */
const OF_STORAGE: Settings[][] = [
  [{ snapCount: '100' }, { snapCount: '100' }, { snapCount: '300' }, { snapCount: '1000' }],
  // A follower that is far behind gets a snapshot; either that or the leader's logs, by their sizes; or the logs.
  [{ snapshotSizeFactor: '-1' }, { snapshotSizeFactor: '100' }, { snapshotSizeFactor: '1000000' }],
  // With less, many releases pad over a large write (ZOOKEEPER-2249, ZOOQUAKE-10).
  [{ preAllocSize: '64' }, { preAllocSize: '64', txnLogSizeLimitInKb: '128' }, { preAllocSize: '1024' }],
];

const OTHERS: Settings[][] = [
  // A node that was the first to look for a leader would otherwise repeat its vote only after seconds.
  [{ 'fastleader.maxNotificationInterval': '400' }],
  // The interval is in hours, but a server also purges as it starts.
  [{}, { 'autopurge.purgeInterval': '1' }],
  [
    {},
    { 'snapshot.compression.method': 'gz' },
    { 'snapshot.compression.method': 'snappy' },
    // Well above preAllocSize, which counts: at that size, every transaction would begin a snapshot.
    { snapSizeLimitInKb: '512', preAllocSize: '64' },
    { forceSnapshotSync: 'true' },
    { syncLimit: '15' },
    { 'learner.asyncSending': 'true' },
  ],
  [
    {},
    { 'learner.closeSocketAsync': 'true', 'leader.closeSocketAsync': 'true' },
    { forward_learner_requests_to_commit_processor_disabled: 'true', 'digest.enabled': 'false' },
    { 'nio.numWorkerThreads': '0' },
  ],
  [
    {},
    { flushDelay: '5', maxBatchSize: '4' },
    { 'commitProcessor.maxReadBatchSize': '2', 'commitProcessor.maxCommitBatchSize': '4' },
    { 'commitProcessor.numWorkerThreads': '0', maxResponseCacheSize: '4', maxGetChildrenResponseCacheSize: '4' },
    { globalOutstandingLimit: '20' },
  ],
];

/** Frequent snapshots and small logs, so that a test's faults meet them. */
export function drawStorageTuning(random: Random): Settings {
  return Object.assign({}, ...OF_STORAGE.map((row) => random.pick(row)));
}

/** Gives settings without end. Each row is dealt like a deck, so that a few rounds have all of its alternatives. */
export function dealTunings(random: Random): () => Settings {
  const decks = [...OF_STORAGE, ...OTHERS].map((row) => ({ row, left: [] as Settings[] }));
  return () => {
    for (const { row, left } of decks) if (left.length === 0) left.push(...random.shuffled(row));
    return Object.assign({}, ...decks.map(({ left }) => left.pop()));
  };
}
