import type { Command } from 'commander';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addRunOptions, positiveNumber, type RunFlags, runOptionsOf, wholeNumber } from '../run-options.js';

interface ReproduceFlags extends RunFlags {
  repeat: number;
  seed?: number;
  control?: boolean;
  strict?: boolean;
}

async function reproduce(idOrFile: string, flags: ReproduceFlags): Promise<void> {
  const options = { ...runOptionsOf(flags), seed: flags.seed, strict: flags.strict, signal: interruptSignal() };
  const { runReproduction } = await import('../reproduction.js');
  process.exitCode = EXIT_CODES[await runReproduction(idOrFile, options, flags)];
}

export function registerReproduce(program: Command): void {
  const command = program
    .command('reproduce')
    .description('stage a known bug: on its affected release and its control, or on the target given')
    .argument('<id|file|all>', 'an id from `list scenarios`, a TypeScript file of your own, or `all` to audit a target')
    .option('--repeat <n>', 'run it this many times, and print the hit rate', positiveNumber, 1)
    .option('--seed <n>', 'decides all timing in simulation (default: a fresh one)', wholeNumber)
    .option('--control', "run the scenario's control alone")
    .option('--strict', "count ZooKeeper's documented limits as findings");
  addRunOptions(command).action(reproduce);
}
