import { type Command, Option } from 'commander';
import type { ExportOptions } from '../../tools/export-run.js';
import { wholeNumber } from '../run-options.js';

async function exportRun(folder: string, options: ExportOptions & { as: string }): Promise<void> {
  if (options.as === 'ticket') return console.log(await (await import('../../tools/ticket.js')).ticketFor(folder));
  const { readHistory, readPlan } = await import('../../history/run-files.js');
  const { exportHistory } = await import('../../tools/export-run.js');
  // The plan says whether this is a run, and one in a format that we know.
  readPlan(folder);
  for (const line of exportHistory(await readHistory(folder), options)) console.log(line);
}

export function registerExport(program: Command): void {
  program
    .command('export')
    .description("print a run's operations as Jepsen's EDN, or its finding as a ticket in Markdown")
    .addOption(new Option('--as <form>', 'what to print').choices(['edn', 'ticket']).default('edn'))
    .argument('<run>', 'the folder of a run')
    .option('--workload <name>', 'which one, if the run has several')
    .option('--key <n>', 'only this register, with no [key value] tuples', wholeNumber)
    .action(exportRun);
}
