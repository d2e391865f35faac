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

/** The target lacks something that the run needs. */
export class NotApplicable extends InputError {}
