import { z } from 'zod';
import { LOG_LEVELS, RUNTIMES } from './choices.js';

/** The version of a run folder's format. */
export const RUN_FORMAT = 1;

const targetSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('builtin'), defect: z.string().optional() }),
  z.object({ kind: z.literal('release'), version: z.string() }),
  z.object({ kind: z.literal('home'), folder: z.string() }),
  z.object({ kind: z.literal('image'), image: z.string() }),
  z.object({ kind: z.literal('file'), file: z.string() }),
  z.object({ kind: z.literal('connect'), addresses: z.array(z.string()) }),
  /** Another System. With no `home`, where it is installed, it is a user's own, which only their program can give. */
  z.object({ kind: z.literal('system'), name: z.string(), home: z.string().optional() }),
]);

/** Operations and faults to replay in place of generated ones, each at its time since the load began. */
const scheduleSchema = z.object({
  operations: z.array(z.object({ atMs: z.number(), worker: z.int(), operation: z.unknown() })).optional(),
  faults: z.array(z.object({ atMs: z.number(), nemesis: z.string(), fault: z.unknown() })),
});

/** What a target turned out to be: `name` is for people ("ZooKeeper 3.9.6"); `sha256` is by file name. */
const subjectSchema = z.object({
  name: z.string(),
  version: z.string().optional(),
  sha256: z.record(z.string(), z.string()),
});

/** Loose, since a package's options are kept here too. The table of options says where, and checks them. */
export const testSchema = z.looseObject({
  kind: z.literal('test'),
  workload: z.string(),
  nemeses: z.array(z.string()),
  /** Those that came with `all`. The others were named, and must land. */
  optionalNemeses: z.array(z.string()).optional(),
  concurrency: z.int().positive(),
  /** Operations a second, over all clients; 0 for no limit. */
  rate: z.number().nonnegative(),
  timeLimitMs: z.number().positive(),
  schedule: scheduleSchema.optional(),

  /** The release that the ensemble is rolled to, and back from. */
  upgrade: subjectSchema.optional(),
});

const scenarioSchema = z.object({
  kind: z.literal('scenario'),
  id: z.string(),
  /** Where a user's own scenario is. */
  file: z.string().optional(),
  /** The hash of its steps and its claims. */
  sha256: z.string().optional(),
  title: z.string(),
  link: z.string().optional(),
  /** The bug's cause, in a few sentences. */
  account: z.string().optional(),
  expectedAnomaly: z.string(),
  /** The release that its steps move nodes to. */
  upgradeTo: z.string().optional(),
  /** Whether this is the side on which the bug must not show. */
  control: z.boolean().optional(),
});

export const planSchema = z.object({
  format: z.literal(RUN_FORMAT),
  /** ISO 8601. */
  startedAt: z.string(),
  seed: z.int().nonnegative(),
  target: targetSchema,
  runtime: z.enum(RUNTIMES),
  /** How many vote at first. */
  nodes: z.int().positive(),
  observers: z.int().positive().optional(),
  /** Keys of the servers' configuration, over our defaults. */
  settings: z.record(z.string(), z.string()),
  /** A user's configuration file: what was taken from it, which lies beneath `settings`, and why each other key was not. */
  config: z
    .object({
      file: z.string(),
      settings: z.record(z.string(), z.string()),
      leftOut: z.record(z.string(), z.string()),
    })
    .optional(),
  jvmArgs: z.array(z.string()),
  logLevel: z.enum(LOG_LEVELS).optional(),
  /** The client library that is tested too, as `NAME@VERSION`. */
  client: z.string().optional(),
  drive: z.discriminatedUnion('kind', [testSchema, scenarioSchema]),
  /** The checkers that judge this run besides those that judge every run. */
  checkers: z.array(z.string()),
  strict: z.boolean(),
  subject: subjectSchema,
  /** The command line that repeats the run. */
  command: z.string(),
});

/** The content of `plan.json`: all that is needed to repeat a run. */
export type Plan = z.infer<typeof planSchema>;
export type TargetChoice = Plan['target'];
export type RuntimeName = Plan['runtime'];
export type TestDrive = z.infer<typeof testSchema>;
export type ScenarioDrive = z.infer<typeof scenarioSchema>;
export type LogLevel = NonNullable<Plan['logLevel']>;
/** A plan before it is run, which finds out the rest. */
export type NewPlan = Omit<Plan, 'startedAt' | 'subject' | 'command'>;
export type Schedule = z.infer<typeof scheduleSchema>;
export type ScheduledFault = Schedule['faults'][number];
export type ScheduledOperation = NonNullable<Schedule['operations']>[number];
