// What a campaign's file may hold. Every scalar arrives as text, so that `3.10` stays `3.10`.
import { z } from 'zod';
import { parseRelease } from '../../harness/targets/releases.js';
import { InputError } from '../../history/input-error.js';
import { planSchema } from '../../history/plan.js';
import { parseDuration } from '../duration.js';
import { findNemeses, findWorkload } from '../run.js';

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

const flag = text.pipe(z.stringbool({ error: 'must be true or false' }));
const duration = readBy(parseDuration);
const workloads = listOf(readBy((name) => findWorkload(name).name));
const logLevels = planSchema.shape.logLevel.unwrap().options;
const runtimeNames = planSchema.shape.runtime.options;
const runtimes = listOf(z.enum(runtimeNames, `must be one of: ${runtimeNames.join(', ')}`));

const commaSeparated = readBy((written) => {
  const names = written.split(',').map((name) => name.trim().toLowerCase());
  findNemeses(names);
  return names;
});

/** Each item is one run's nemeses: a list, or text as for `--nemesis`. */
const nemeses = listOf(listOf(commaSeparated).transform((names) => names.flat()));

const target = mapping({
  builtin: flag.optional(),
  defect: text.optional(),
  zookeeper: readBy(parseRelease).optional(),
  'zookeeper-home': text.optional(),
  image: text.optional(),
  target: text.optional(),
  connect: listOf(text).optional(),
  set: z.record(z.string(), text, 'must be a mapping of the keys of zoo.cfg').optional(),
  config: text.optional(),
  'jvm-args': listOf(text).optional(),
  'log-level': z.enum(logLevels, `must be one of: ${logLevels.join(', ')}`).optional(),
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
  'time-limit': duration.optional(),
  nodes: whole(1, 7).optional(),
  observers: whole(0, 4).optional(),
  'upgrade-to': readBy(parseRelease).optional(),
  preload: whole(0, 10_000_000).optional(),
  'max-outage': duration.optional(),
  exec: text.optional(),
  model: text.optional(),
  concurrency: whole(1, 1000).optional(),
  rate: whole(0, 1_000_000).optional(),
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
