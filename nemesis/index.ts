import type { Nemesis } from '../harness/nemesis.js';
import { clientPartition } from './client-partition.js';
import { clock } from './clock.js';
import { corrupt } from './corrupt.js';
import { delay } from './delay.js';
import { diskFull } from './disk-full.js';
import { kill } from './kill.js';
import { move } from './move.js';
import { partition } from './partition.js';
import { pause } from './pause.js';
import { powerLoss } from './power-loss.js';
import { restart } from './restart.js';
import { slowDisk } from './slow-disk.js';
import { wipe } from './wipe.js';
import { blackout } from './zookeeper/clients/blackout.js';
import { copyKill, copyPause } from './zookeeper/clients/copies.js';
import { lateWrite } from './zookeeper/clients/late-write.js';
import { lostReply } from './zookeeper/clients/lost-reply.js';
import { sessionCut } from './zookeeper/clients/session-cut.js';
import { sessionExpiry } from './zookeeper/clients/session-expiry.js';
import { membership } from './zookeeper/membership.js';
import { protocol } from './zookeeper/protocol/index.js';

export const nemeses: Nemesis[] = [
  partition,
  pause,
  kill,
  restart,
  delay,
  clock,
  slowDisk,
  powerLoss,
  diskFull,
  clientPartition,
  sessionCut,
  sessionExpiry,
  lostReply,
  lateWrite,
  blackout,
  copyPause,
  copyKill,
  membership,
  protocol,
  move,
  wipe,
  corrupt,
];
