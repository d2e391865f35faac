// What a campaign's file may hold. Every scalar arrives as text, so that `3.10` stays `3.10`.

import { z } from 'zod';
import { RUNTIMES } from '../../history/choices.js';
import { InputError } from '../../history/input-error.js';
import { findNemeses, findWorkload } from '../../runs/context.js';
import { parseDuration } from '../../runs/duration.js';
import type { Option } from '../../runs/options.js';
import { flagName, OPTIONS, rowsOf, TEST_OPTIONS } from '../../runs/options.js';
import { TARGET_OPTIONS } from '../../runs/target-options.js';
import { parseRelease } from '../../systems/zookeeper/targets/releases.js';

const text = z.string('must be one value, and not a list or a mapping').trim().min(1, 'has no value');

/** Text that the command line would take, read by the command line's own function. */
function readBy<Value>(read: (text: string) => Value) {
  return text.transform((written, context) => {
    try {
      return read(written);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.addIssue({ code: 'custom', message: error.message, params: { nextStep: error.nextStep } });
      return z.NEVER;
    }
  });
}

function whole(least: number, most: number) {
  const message = `must be a whole number from ${least} to ${most}`;
  return text.regex(/^\d+$/, message).transform(Number).pipe(z.number().min(least, message).max(most, message));
}

/** One item may stand for a list of one. */
function listOf<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(1, 'is an empty list'));
}

function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = `Its keys are: ${Object.keys(shape).join(', ')}.`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? `has no key "${issue.keys[0]}". ${keys}` : `must be a mapping. ${keys}`,
  });
}

/** An option of the table, under its flag's name. */
function keyFor(row: Option<unknown>) {
  const read = (written: string): unknown => {
    const value = row.parse(written);
    row.check?.(value);
    return value;
  };
  return readBy(read).optional();
}

/** The workloads and the nemeses are lists, with a run for each. */
const { workload: _workload, nemeses: _nemeses, ...sameForEachRun } = TEST_OPTIONS;
export const ENTRY_OPTIONS = rowsOf(sameForEachRun);

const flag = text.pipe(z.stringbool({ error: 'must be true or false' }));
const duration = readBy(parseDuration);
const workloads = listOf(readBy((name) => findWorkload(name).name));
const runtimes = listOf(z.enum(RUNTIMES, `must be one of: ${RUNTIMES.join(', ')}`));

const commaSeparated = readBy((written) => {
  const names = written.split(',').map((name) => name.trim().toLowerCase());
  findNemeses(names);
  return names;
});

/** Each item is one run's nemeses: a list, or text as for `--nemesis`. */
const nemeses = listOf(listOf(commaSeparated).transform((names) => names.flat()));

const target = mapping({
  ...Object.fromEntries(TARGET_OPTIONS.map((row) => [flagName(row), text.optional()])),
  builtin: flag.optional(),
  zookeeper: readBy(parseRelease).optional(),
  connect: listOf(text).optional(),
  set: z.record(z.string(), text, 'must be a mapping of the keys of zoo.cfg').optional(),
  config: text.optional(),
  'jvm-args': listOf(text).optional(),
  'log-level': readBy(OPTIONS.logLevel.parse).optional(),
});

const common = {
  targets: listOf(text).optional(),
  runtimes: runtimes.optional(),
  repeat: whole(1, 10_000).optional(),
  seed: whole(0, 1e15).optional(),
  strict: flag.optional(),
};

const tests = mapping({
  ...common,
  workloads: workloads.optional(),
  nemeses: nemeses.optional(),
  ...Object.fromEntries(ENTRY_OPTIONS.map(([, row]) => [flagName(row), keyFor(row)])),
  roll: listOf(text).optional(),
});

const scenarios = mapping({ ...common, ids: listOf(text) });

const hunts = mapping({ ...common, 'time-limit': duration.optional(), jobs: whole(1, 64).optional() });

const expectation = mapping({
  reason: text,
  targets: listOf(text).optional(),
  runtimes: runtimes.optional(),
  workloads: workloads.optional(),
  scenarios: listOf(text).optional(),
  anomalies: listOf(text).optional(),
  containing: text.optional(),
  unknown: flag.optional(),
  sometimes: flag.optional(),
});

export const campaignSchema = mapping({
  name: text.optional(),
  budget: duration.optional(),
  'allow-known': flag.optional(),
  parallel: whole(1, 64).optional(),
  targets: z.record(z.string(), target, 'must be a mapping from names to targets').optional(),
  tests: listOf(tests).optional(),
  scenarios: listOf(scenarios).optional(),
  hunts: listOf(hunts).optional(),
  expected: listOf(expectation).optional(),
});

export type CampaignContent = z.infer<typeof campaignSchema>;
export type TargetEntry = z.infer<typeof target>;
export type TestsEntry = z.infer<typeof tests>;
export type ScenariosEntry = z.infer<typeof scenarios>;
export type HuntsEntry = z.infer<typeof hunts>;
/** What the three kinds of entry share. */
export type Entry = z.infer<z.ZodObject<typeof common>>;
export type ExpectationEntry = z.infer<typeof expectation>;
