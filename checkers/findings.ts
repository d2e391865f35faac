// A finding is data. Its message is made from that by a table of sentences, and no code reads it back.

import { distinct } from '../history/collections.js';
import { NANOSECONDS_PER_MS } from '../history/event.js';
import { duration } from '../history/format.js';
import type { Anomaly, Doubt, Subjects } from '../history/result.js';

export const NOTHING_ANSWERED: Doubt = {
  cause: 'No operation succeeded, so the history proves nothing.',
  nextStep: 'Find out why the clients got no answers, and record another history.',
};

type Placeholder<Sentence> = Sentence extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholder<Rest>
  : never;

/** What a sentence names in braces. A name that ends in `Time` takes nanoseconds. */
export type FactsOf<Sentence, Fact = never> = Record<Placeholder<Sentence>, Fact | string | number | undefined>;

/** `kind` is the finding's type, or `type/cause` where a type has several. */
export function makeFinding(
  kind: string,
  { guarantees, sentences }: Record<'guarantees' | 'sentences', Record<string, string>>,
  facts: Record<string, unknown>,
  events: number[],
  rest: Subjects & Pick<Anomaly, 'evidence'>,
): Anomaly {
  const [type = kind, cause] = kind.split('/');
  const spell = (_: string, name: string): string =>
    name.endsWith('Time') ? duration((facts[name] as number) / NANOSECONDS_PER_MS) : `${facts[name] ?? ''}`;
  const message = (sentences[kind] as string)
    .replace(/\{(\w+)\}/g, spell)
    .replace(/^at? /, (word) => `A${word.slice(1)}`);
  // A call that never completed ends at Infinity, which is no event.
  const proof = distinct(events.filter(Number.isFinite)).sort((a, b) => a - b);
  return { type, cause, message, guarantee: guarantees[type] as string, events: proof, ...rest };
}
