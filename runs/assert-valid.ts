import { AssertionError } from 'node:assert';
import { resolve } from 'node:path';
import { RUN_FILES } from '../history/run-files.js';
import type { FinishedRun } from './run.js';

/** For a test suite. Throws unless the run is valid, since one that is unknown has proved nothing. */
export function assertValid({ folder, plan, result }: FinishedRun): void {
  if (result.verdict === 'valid') return;
  const lines = [
    `${result.verdict}: ${result.tested}`,
    ...result.anomalies.map(({ type, message }) => `${type}: ${message}`),
    ...result.doubts.map(({ cause, nextStep }) => `${cause} ${nextStep}`),
    `report: ${resolve(folder, RUN_FILES.report)}`,
    `repeat: ${plan.command}`,
  ];
  throw new AssertionError({ message: lines.join('\n  '), actual: result.verdict, expected: 'valid' });
}
