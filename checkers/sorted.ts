/** How many of these ascending numbers, or strings, are below `limit`. */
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
