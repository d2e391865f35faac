import { InputError } from '../history/input-error.js';

const UNITS_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) *(ms|sec|s|min|m|h|d) */g;

/** Reads `500ms`, `30s`, `1m30s`, `2h` or `7d`. A bare number is seconds, as in Jepsen. */
export function parseDuration(text: string): number {
  const spelt = text
    .trim()
    .toLowerCase()
    .replace(/^[\d.]+$/, '$&s');
  let ms = 0;
  const rest = spelt.replace(PART, (_, amount: string, unit: string) => {
    ms += Number(amount) * UNITS_MS[(unit === 'ms' ? unit : unit[0]) as keyof typeof UNITS_MS];
    return '';
  });
  if (rest === '' && ms >= 1) return Math.round(ms);
  throw new InputError(`${JSON.stringify(text)} is not a length of time.`, 'Write it like 500ms, 30s, 10m or 2h.');
}

/** For command lines and names: `parseDuration` reads it back exactly. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS_MS).findLast(([, size]) => ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
