/** A mistake in what the user gave us, or something missing on their machine: exit code 254, with no stack trace. */
export class InputError extends Error {
  override readonly name = 'InputError';

  /** Both arguments are one line each. */
  constructor(
    cause: string,
    readonly nextStep: string,
  ) {
    super(cause);
  }
}

/** The run cannot be made on this target, runtime or machine, although it could on another. */
export class NotApplicable extends InputError {}

/** The software under test lacks a feature that the run needs, wherever it runs. */
export class Unsupported extends NotApplicable {}

/** Throws one error for all of these, if there are any, so that a user can mend them in one go. */
export function refuseAll(problems: readonly InputError[]): void {
  if (problems.length === 0) return;
  if (problems.length === 1) throw problems[0];
  const numbered = (part: 'message' | 'nextStep'): string =>
    problems.map((problem, at) => `(${at + 1}) ${problem[part]}`).join(' ');
  throw new InputError(`${problems.length} things are wrong. ${numbered('message')}`, numbered('nextStep'));
}
