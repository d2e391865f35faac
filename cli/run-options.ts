import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';

import { COMMON_OPTIONS, commaList, flagName, NODE_OPTIONS, OPTIONS, rowsOf } from '../runs/options.js';
import type { TestOptions } from '../runs/plan.js';
import { TARGET_OPTIONS, targetFrom } from '../runs/target-options.js';
import { interruptSignal } from './interrupt.js';

export type Flags = Record<string, unknown> & { store: string; json?: boolean; allowKnown?: boolean };

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return Number(text);
}

/** Adds rows of the table of options. */
export function addOptions(command: Command, table: object): Command {
  for (const [, { flag, help, group = 'Options:', parse }] of rowsOf(table))
    command.optionsGroup(group).option(flag, help, parse);
  return command;
}

export function addTargetOptions(command: Command): Command {
  command.optionsGroup('What to test:');
  for (const { flag, help } of TARGET_OPTIONS) {
    const option = new Option(flag, help);
    command.addOption(flag.includes(',') ? option.argParser(commaList) : option);
  }
  return command;
}

/** How nodes run, and where the runs go. */
export function addNodeOptions(command: Command): Command {
  return addOptions(command, NODE_OPTIONS)
    .optionsGroup('Output:')
    .option('--store <dir>', 'where runs are kept', 'store')
    .option('--json', 'print one JSON object for each run');
}

/** The options of a command that makes runs on a target of the user's choice. */
export function addRunOptions(command: Command): Command {
  return addNodeOptions(addTargetOptions(addOptions(command, COMMON_OPTIONS)));
}

/** What the flags say, in the terms of the API. A Ctrl-C aborts its `signal`. */
export function optionsFrom(flags: Flags): TestOptions & { signal: AbortSignal } {
  const given = (name: string): unknown => flags[new Option(`--${name}`).attributeName()];
  const values = Object.fromEntries(rowsOf(OPTIONS).map(([key, row]) => [key, given(flagName(row))]));
  return {
    ...values,
    target: targetFrom(given, resolve),
    store: flags.store,
    allowKnown: flags.allowKnown,
    signal: interruptSignal(),
  };
}
