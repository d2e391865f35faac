import { ConfigurationList, Layout, LEVEL } from './configurations.js';
import type { Problem } from './explorer.js';

/** A part of the history to sweep, in which some operations need not take effect. */
export interface Window {
  from: ConfigurationList;
  lastLevel: number;
  waived: ReadonlySet<number>;
  /** The overwrite that makes all that came before it irrelevant. Without one, `from` is how things really stood. */
  anchor?: number;
}

/**
 * The history from an overwrite, which returned at least `distance` levels before this level's operation began, to about
 * as far beyond this level. Whatever overlaps the overwrite may have come before it, so it is waived, and no
 * indeterminate operation counts as used. Any order of the whole history thus gives one of the window, so an impasse
 * in the window is a real one.
 */
export function windowAround({ timeline, spares, budget }: Problem, level: number, distance: number): Window {
  const { firstLevel, machine, levels } = timeline;
  let anchor = (firstLevel[level] as number) - distance;
  while (anchor >= 0 && machine.effects[anchor] !== 'overwrite') anchor--;

  const from = new ConfigurationList(new Layout(timeline), budget);
  const start = new Int32Array(from.layout.words);
  start[LEVEL] = anchor < 0 ? 0 : (firstLevel[anchor] as number);
  from.append(start, spares.unused);
  const waived = new Set<number>();
  if (anchor < 0) return { from, lastLevel: levels - 1, waived };

  for (let operation = start[LEVEL]; operation < anchor; operation++) waived.add(operation);
  for (const operation of timeline.pendingAt(anchor)) if (operation !== anchor) waived.add(operation);
  return { from, lastLevel: Math.min(level + distance, levels) - 1, waived, anchor };
}
