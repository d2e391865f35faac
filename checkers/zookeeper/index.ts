import type { Checker } from '../../history/history.js';
import { requestCoverageChecker } from './coverage.js';
import { ephemeralChecker } from './ephemerals.js';
import { errorCodeChecker } from './error-codes.js';
import { hangUpChecker } from './hang-ups.js';
import { lostWriteChecker } from './lost-writes.js';
import { orderChecker } from './order.js';
import { queryChecker } from './queries.js';
import { replicaChecker } from './replicas.js';
import { sessionChecker } from './sessions.js';
import { linearizabilityChecker } from './values/index.js';
import { watchChecker } from './watches/index.js';

/** These work from requests and notes alone, so they judge every workload and every scenario. */
export const zookeeperCheckers: Checker[] = [
  ephemeralChecker,
  lostWriteChecker,
  replicaChecker,
  errorCodeChecker,
  linearizabilityChecker,
  orderChecker,
  queryChecker,
  sessionChecker,
  hangUpChecker,
  watchChecker,
  requestCoverageChecker,
];
