// When a campaign's last night is too old to speak for today. The site's script uses this too.
import { plural } from '../../history/format.js';

const DAY_MS = 86_400_000;
const RECENT_NIGHTS = 8;

/** A day after the next night was due, going by the usual gap between `dates`, which are newest first. */
export function overdueAt(dates: string[]): number {
  const [last = 0, ...earlier] = dates.slice(0, RECENT_NIGHTS).map(Date.parse);
  const gaps = earlier.map((time, at) => (earlier[at - 1] ?? last) - time).sort((a, b) => a - b);
  // One or two gaps may be outages, and show no habit.
  const usual = gaps.length > 2 ? (gaps[Math.floor((gaps.length - 1) / 2)] as number) : DAY_MS;
  return last + usual + DAY_MS;
}

export function describeAge(date: string, now: number): string {
  return `${plural(Math.floor((now - Date.parse(date)) / DAY_MS), 'day')} old`;
}
