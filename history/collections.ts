/** Groups keep the order of their first items. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** The `limit` items of lowest cost, in their own order. Of equal costs, the earlier wins. */
export function cheapest<Item>(items: readonly Item[], limit: number, costOf: (item: Item) => number): Item[] {
  if (items.length <= limit) return [...items];
  const costs = Float64Array.from(items, costOf);
  const sorted = costs.toSorted();
  const dearest = sorted[limit - 1] ?? -Infinity;
  let ties = limit - sorted.indexOf(dearest);
  return items.filter((_, at) => (costs[at] as number) < dearest || (costs[at] === dearest && ties-- > 0));
}

/** The distinct names of the items, with 3.4.9 before 3.4.10. */
export function namesOf<Item>(items: readonly Item[], nameOf: (item: Item) => string): string[] {
  return distinct(items.map(nameOf)).sort(new Intl.Collator('en', { numeric: true }).compare);
}
