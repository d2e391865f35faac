import type { History } from '../history/history.js';

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** How many items at the start of a list pass a test, which no item passes once one has failed it. */
export function countLeading<Item>(items: ArrayLike<Item>, passes: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of these ascending items are below `limit`: `countLeading` with no callback, for the searches' inner loops. */
export function countBelow<Item extends number | string>(ascending: ArrayLike<Item>, limit: Item): number {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ascending[middle] as Item) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Lets several checkers share what they derive from one history. */
export function memoized<Key extends object, Value>(derive: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    if (!values.has(key)) values.set(key, derive(key));
    return values.get(key) as Value;
  };
}

/** What a checker carries from one part of a run to the next. A whole history gets a fresh value each time. */
export function carried<Value>(make: () => Value): (history: History) => Value {
  const ofRun = memoized<object, Value>(make);
  return ({ part }) => (part ? ofRun(part.run) : make());
}

/** Adds a checker's figures for each part to those for the parts before. */
export function runningTotals(): <Name extends string>(
  history: History,
  figures: Record<Name, number>,
) => Record<Name, number> {
  const earlierOf = carried(() => ({}) as Record<string, number>);
  return (history, figures) => {
    const totals = earlierOf(history);
    for (const [name, figure] of Object.entries<number>(figures)) totals[name] = (totals[name] ?? 0) + figure;
    return { ...totals } as typeof figures;
  };
}
