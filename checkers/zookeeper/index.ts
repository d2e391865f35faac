import type { Checker } from '../../history/history.js';
import { coverageChecker } from './coverage.js';
import { linearizabilityChecker } from './linearizable-nodes.js';
import { lostWriteChecker } from './lost-writes.js';
import { recoveryChecker } from './recovery.js';
import { replicaChecker } from './replicas.js';

/** These work from requests and notes alone, so they judge every workload and every scenario. */
export const everyRunCheckers: Checker[] = [
  lostWriteChecker,
  replicaChecker,
  recoveryChecker,
  linearizabilityChecker,
  coverageChecker,
];

/** The checkers that a workload can name. */
export const workloadCheckers: Checker[] = [];
