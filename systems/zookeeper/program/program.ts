import type { Run } from '../../../harness/run.js';
import type { ProgramSessions } from './sessions.js';

/** One process of a program, through all its lives. */
export interface Copy {
  /** From 1. */
  readonly number: number;
  /** One that has `ended` by itself stays so. */
  readonly state: 'running' | 'paused' | 'killed' | 'ended';
  pause(): Promise<void>;
  resume(): Promise<void>;
  kill(): Promise<void>;
  /** Does nothing unless it was killed. */
  restart(): Promise<void>;
}

/** What faults can reach of the program that runs beside the workload. */
export interface Program {
  sessions: ProgramSessions;
  copies: readonly Copy[];
}

declare module '../../../harness/package.js' {
  interface Package<R> {
    /** Set by the package that runs a program, once that has started. */
    readonly program?: Program;
  }
}

export function programOf({ packages }: Run): Program | undefined {
  return packages.find(({ program }) => program)?.program;
}
