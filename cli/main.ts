#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { InputError } from '../history/input-error.js';
import { commands } from './commands/index.js';
import { EXIT_CODES } from './exit-codes.js';

function exitCodeFor(error: unknown): number {
  // Commander has printed its own message by now.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.badInput;
  if (error instanceof InputError) {
    console.error(`error: ${error.message}\n${error.nextStep}`);
    return EXIT_CODES.badInput;
  }
  console.error('zooquake crashed. This is a bug of ours, and says nothing about what was tested.\n', error);
  return EXIT_CODES.crash;
}

// Node's own exit code for a crash is 1, which would read as "invalid".
process.on('uncaughtException', (error) => process.exit(exitCodeFor(error)));

// A terminal or a pipe that has gone must not keep a run from being cleared up and judged.
process.stderr.on('error', () => {});
let outputError: Error | undefined;
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE' && !process.stdout.isTTY) outputError ??= error;
});
process.on('exit', () => {
  if (!outputError) return;
  process.exitCode = exitCodeFor(
    new InputError(`Cannot write the output: ${outputError.message}`, 'Make room for it.'),
  );
});

const program = new Command('zooquake')
  .description('Test ZooKeeper under faults, and check the history.')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .showHelpAfterError('Add --help to see the commands and their options.')
  .exitOverride();
for (const register of commands) register(program);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = exitCodeFor(error);
}
