// Whether a finding is news, as every page and summary says it.
import type { Anomaly, Result } from '../history/result.js';

export type Bugs = NonNullable<Result['bugs']>;

export interface Standing {
  kind: 'known' | 'regression' | 'new';
  /** `known: ID`, `regression of ID` or `new`. */
  word: string;
  bug?: Bugs[string];
}

/** Undefined for a finding that was never compared with the catalog, such as one of a history file. */
export function standingOf(
  { known, regressionOf }: Pick<Anomaly, 'known' | 'regressionOf'>,
  bugs: Bugs = {},
): Standing | undefined {
  const bugOf = (id: string): Bugs[string] | undefined => (Object.hasOwn(bugs, id) ? bugs[id] : undefined);
  if (known) return { kind: 'known', word: `known: ${known}`, bug: bugOf(known) };
  if (regressionOf) return { kind: 'regression', word: `regression of ${regressionOf}`, bug: bugOf(regressionOf) };
  return known === null ? { kind: 'new', word: 'new' } : undefined;
}

export function describeStanding({ word, bug }: Standing): string {
  return [word, bug?.remedy, bug?.link].filter(Boolean).join('; ');
}
