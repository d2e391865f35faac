import type { Checker } from '../../../history/history.js';
import { libraryProgressChecker } from './progress.js';
import { librarySafetyChecker } from './safety.js';

/** They judge what contenders said of themselves, and know neither the library nor its version. */
export const libraryCheckers: Checker[] = [librarySafetyChecker, libraryProgressChecker];
