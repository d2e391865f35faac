import type { Checker } from '../../history/history.js';
import { coverageChecker } from './coverage.js';
import { exitChecker } from './exits.js';
import { recoveryChecker } from './recovery.js';

/** These judge every run of any system. */
export const runCheckers: Checker[] = [coverageChecker, recoveryChecker, exitChecker];
