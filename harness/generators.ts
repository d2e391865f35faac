import type { Random } from './random.js';

export interface GeneratorContext {
  /** This worker's own stream. */
  random: Random;
  /** From 0. */
  worker: number;
  workers: number;
  /** Milliseconds since the load began. */
  now(): number;
}

/** An item, to be used once `afterMs` has passed. */
export interface Step<T> {
  afterMs: number;
  item: T;
}

/**
 * Says what one worker does next. A worker takes a step only when its last is done, and a generator never hears of
 * outcomes, so it can be tested with nothing but a seed and a number for the time.
 */
export type Generator<T> = (context: GeneratorContext) => Iterable<Step<T>>;

/** Makes items for ever. `serial` counts them, and with `worker` makes a value that is unique in this generator. */
export function repeat<T>(make: (context: GeneratorContext, serial: number) => T): Generator<T> {
  return function* (context) {
    for (let serial = 0; ; serial++) yield { afterMs: 0, item: make(context, serial) };
  };
}

export function once<T>(...items: T[]): Generator<T> {
  return () => items.map((item) => ({ afterMs: 0, item }));
}

/** Draws each step from one of the generators, by weight, until all have run out. */
export function mix<T>(...choices: [weight: number, generator: Generator<T>][]): Generator<T> {
  return function* (context) {
    const live = choices
      .filter(([weight]) => weight > 0)
      .map(([weight, generator]) => ({ weight, steps: generator(context)[Symbol.iterator]() }));
    while (live.length > 0) {
      let ticket = context.random.fraction() * live.reduce((sum, { weight }) => sum + weight, 0);
      const at = live.findIndex(({ weight }) => {
        ticket -= weight;
        return ticket < 0;
      });
      const next = live.at(at)?.steps.next();
      if (next && !next.done) yield next.value;
      else live.splice(at, 1);
    }
  };
}

/** Spaces the starts of a worker's steps at random, `meanMs` apart on average. Lost time is not made up. */
export function stagger<T>(meanMs: number, generator: Generator<T>): Generator<T> {
  return function* (context) {
    let due = context.now();
    for (const { afterMs, item } of generator(context)) {
      const now = context.now();
      due = Math.max(now + afterMs, due + 2 * meanMs * context.random.fraction());
      yield { afterMs: due - now, item };
    }
  };
}

/** Ends before the first step that would start `limitMs` or more after this generator began. */
export function timeLimit<T>(limitMs: number, generator: Generator<T>): Generator<T> {
  return function* (context) {
    const end = context.now() + limitMs;
    for (const step of generator(context)) {
      if (context.now() + step.afterMs >= end) return;
      yield step;
    }
  };
}

/** Each worker goes through the generators one after another. */
export function phases<T>(...generators: Generator<T>[]): Generator<T> {
  return function* (context) {
    for (const generator of generators) yield* generator(context);
  };
}

/**
 * Gives each item a key. All workers share `width` keys at a time, and move on to fresh ones every `everyMs`, which
 * keeps each key's history contended and short enough to search.
 */
export function perKey<T>(
  { width, everyMs }: { width: number; everyMs: number },
  generator: Generator<T>,
): Generator<T & { key: number }> {
  return function* (context) {
    for (const { afterMs, item } of generator(context)) {
      const firstKey = Math.floor((context.now() + afterMs) / everyMs) * width;
      yield { afterMs, item: { ...item, key: firstKey + context.random.integer(0, width - 1) } };
    }
  };
}

/** Gives items at their times since the load began, or as soon after as the worker is free. */
export function scheduled<T>(items: readonly { atMs: number; item: T }[]): Generator<T> {
  return function* (context) {
    for (const { atMs, item } of items) yield { afterMs: Math.max(0, atMs - context.now()), item };
  };
}
