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
