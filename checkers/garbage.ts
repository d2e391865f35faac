import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const LARGE_HEAP_BYTES = 640 * 2 ** 20;
const GROWTH = 1.25;

let liveBytes = 0;
let collect: (() => void) | undefined;

export function collectGarbage(): void {
  if (!globalThis.gc) {
    // The flag counts only while a context is made, so the program that imports us is left without it.
    setFlagsFromString('--expose-gc');
    collect ??= runInNewContext('gc') as () => void;
    setFlagsFromString('--no-expose-gc');
  }
  (globalThis.gc ?? collect)?.();
  liveBytes = getHeapStatistics().used_heap_size;
}

/** Left to itself, Node lets the heap grow to several times what is live, which is too much beside a long history. */
export function collectIfLarge(): void {
  if (getHeapStatistics().used_heap_size > Math.max(LARGE_HEAP_BYTES, GROWTH * liveBytes)) collectGarbage();
}
