import type { Command } from 'commander';
import { OPTIONS } from '../../runs/options.js';
import { EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addOptions, addRunOptions, optionsFrom, positiveNumber } from '../run-options.js';

async function reproduce(idOrFile: string, flags: Flags & { repeat: number; control?: boolean }): Promise<void> {
  const options = optionsFrom(flags);
  const { runReproduction } = await import('../reproduction.js');
  process.exitCode = EXIT_CODES[await runReproduction(idOrFile, options, flags)];
}

export function registerReproduce(program: Command): void {
  const command = program
    .command('reproduce')
    .description('stage a known bug: on its affected release and its control, or on the target given')
    .argument('<id|file|all>', 'an id from `list scenarios`, a TypeScript file of your own, or `all` to audit a target')
    .option('--repeat <n>', 'run it this many times, and print the hit rate', positiveNumber, 1)
    .option(
      OPTIONS.upgradeTo.flag,
      'say which bugs an upgrade of the target to this release fixes, keeps and gains',
      OPTIONS.upgradeTo.parse,
    )
    .option('--control', "run the scenario's control alone");
  addRunOptions(addOptions(command, { client: OPTIONS.client })).action(reproduce);
}
