import type { Command } from 'commander';
import type { ExportOptions } from '../../tools/export-run.js';
import { wholeNumber } from '../run-options.js';

async function exportRun(folder: string, options: ExportOptions): Promise<void> {
  const { readHistory, readPlan } = await import('../../history/run-files.js');
  const { exportHistory } = await import('../../tools/export-run.js');
  // The plan says whether this is a run, and one in a format that we know.
  readPlan(folder);
  for (const line of exportHistory(await readHistory(folder), options)) console.log(line);
}

export function registerExport(program: Command): void {
  program
    .command('export')
    .description("print a run's register, list-append or bank operations as Jepsen's EDN")
    .argument('<run>', 'the folder of a run')
    .option('--workload <name>', 'which one, if the run has several')
    .option('--key <n>', 'only this register, with no [key value] tuples', wholeNumber)
    .action(exportRun);
}
