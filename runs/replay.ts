import { InputError } from '../history/input-error.js';
import type { Plan, TestDrive } from '../history/plan.js';
import { readPlan } from '../history/run-files.js';
import type { RunContext } from './context.js';
import { commandLine, trustedArguments } from './describe.js';
import { checkersOf } from './judging.js';
import { optionsOf } from './options.js';
import { packagesFor } from './packages/index.js';
import type { TestOptions } from './plan.js';

export type TestPlan = Plan & { drive: TestDrive };

export function readTestPlan(folder: string): TestPlan {
  const plan = readPlan(folder);
  const { drive } = plan;
  if (drive.kind === 'test') return { ...plan, drive };
  throw new InputError(
    `${folder} is a run of the scenario ${drive.id}, whose steps are a script and not a schedule.`,
    'Give a run of `zooquake test`, or use `zooquake reproduce`.',
  );
}

/** A replay without the checker that failed the run would pass for a fix. */
function requireCheckers(plan: Plan, context: RunContext): void {
  const [absent] = checkersOf(plan, context, packagesFor(plan, context, 'judging')).missing;
  if (absent === undefined) return;
  throw new InputError(
    `The checker "${absent}" judges this run, and is not one of zooquake's own.`,
    'Pass it to runTest() or shrink() from the program that made the run.',
  );
}

/** The options that make a stored test again, but for what `changes` sets. */
export function replayOptions(test: TestPlan, changes: TestOptions = {}): TestOptions {
  const unnamed = Object.entries(trustedArguments(test)).flatMap(([option, words]) =>
    changes[option as keyof TestOptions] === undefined ? words : [],
  );
  if (unnamed.length > 0) {
    // The words come from a stored file, so their control characters are escaped before a terminal shows them.
    throw new InputError(
      'This run names code or servers of its own, and a stored run is not trusted with those.',
      `If you trust them, add: ${JSON.stringify(commandLine(unnamed)).slice(1, -1).replaceAll('\\"', '"').replaceAll('\\\\', '\\')}`,
    );
  }
  requireCheckers(test, changes);
  const stored = { ...optionsOf(test), target: test.target, schedule: test.drive.schedule };
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  return { ...stored, ...given, settings: { ...test.settings, ...changes.settings } };
}
