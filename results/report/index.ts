import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Result } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';
import { storeReport, writeAtomically } from '../store.js';
import { renderReport } from './page.js';

/** Writes a judged run's `report.html` from its folder alone, and gives the report's path. */
export async function writeReport(folder: string): Promise<string> {
  const result: Result = JSON.parse(await readFile(join(folder, RUN_FILES.result), 'utf8'));
  return storeReport(folder, renderReport(result));
}

/** Writes the page of a checked history file, which has no run folder, to `file`. */
export function writeFindingsReport(file: string, result: Result): void {
  writeAtomically(file, renderReport(result));
}
