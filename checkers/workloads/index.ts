import type { Checker } from '../../history/history.js';
import { contractChecker } from './contract.js';
import { lockChecker } from './lock.js';
import { quotaChecker } from './quota.js';
import { bankChecker, listAppendChecker } from './transactions.js';

/** The checkers that a workload can name. Each reads the operations that its workload recorded. */
export const workloadCheckers: Checker[] = [bankChecker, contractChecker, listAppendChecker, lockChecker, quotaChecker];
