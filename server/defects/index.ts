import type { Parts } from '../core/server.js';
import { PARTS } from '../core/server.js';
import { ackBeforeFsync } from './ack-before-fsync.js';
import { backwardSession } from './backward-session.js';
import { type Defect, LenientReplica } from './defect.js';
import { earlySnapshot } from './early-snapshot.js';
import { gapInDiff } from './gap-in-diff.js';
import { halfMulti } from './half-multi.js';
import { ignoredChecksum } from './ignored-checksum.js';
import { inheritedSession } from './inherited-session.js';
import { localClockCommit } from './local-clock-commit.js';
import { localSync } from './local-sync.js';
import { lostWatch } from './lost-watch.js';
import { minorityCommit } from './minority-commit.js';
import { reusedSequence } from './reused-sequence.js';
import { revivedSession } from './revived-session.js';
import { skippedTruncation } from './skipped-truncation.js';
import { wallClockExpiry } from './wall-clock-expiry.js';

export const defects: Defect[] = [
  revivedSession,
  earlySnapshot,
  localClockCommit,
  ackBeforeFsync,
  minorityCommit,
  skippedTruncation,
  gapInDiff,
  halfMulti,
  wallClockExpiry,
  inheritedSession,
  reusedSequence,
  lostWatch,
  backwardSession,
  localSync,
  ignoredChecksum,
];

/** The parts of a server with this defect. */
export function partsWith(name: string): Parts {
  const defect = defects.find((candidate) => candidate.name === name);
  if (!defect) throw new RangeError(`There is no defect ${JSON.stringify(name)}`);
  return { ...PARTS, Replica: LenientReplica, ...defect.parts };
}
