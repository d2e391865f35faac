// How pages and summaries spell things. The pages' script uses this too, so it imports nothing.

export function count(value: number): string {
  return value.toLocaleString('en-US', { maximumFractionDigits: 3 });
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

export function secondsOf(nanoseconds: number): number {
  return Math.round(nanoseconds / 1e3) / 1e6;
}

/** A moment of a run, as node logs spell it. */
export function instant(seconds: number): string {
  return `${seconds.toFixed(3)} s`;
}

export function duration(ms: number): string {
  const rounded = (value: number): number => Number(value.toPrecision(3));
  if (Math.abs(ms) < 1000) return `${rounded(ms)} ms`;
  if (Math.abs(ms) < 120_000) return `${rounded(ms / 1000)} s`;
  return Math.abs(ms) < 7_200_000 ? `${rounded(ms / 60_000)} min` : `${rounded(ms / 3_600_000)} h`;
}

/** Rounded down, so that only all of them is 100%. */
export function share(part: number, whole: number): string {
  return `${Math.floor((1000 * part) / whole) / 10}%`;
}

export function clip(text: string, length: number): string {
  // The cut must not fall inside a surrogate pair.
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
