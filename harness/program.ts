/** A user's own client program, once it runs. */
export interface RunningProgram {
  /** Its exit code, or the name of the signal that ended it. Resolves once its output is complete. */
  exit: Promise<number | string>;
  /** Asks it to end, and kills it if it will not. */
  stop(): Promise<void>;
  /** The last few hundred lines that it printed. */
  log(): string[];
}

/** Runs a shell command, with these variables added to its environment. */
export type StartProgram = (command: string, env: Record<string, string>) => Promise<RunningProgram>;
