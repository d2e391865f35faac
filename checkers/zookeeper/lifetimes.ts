import type { History } from '../../history/history.js';
import { sequencePrefixOf } from '../../systems/zookeeper/history/paths.js';
import { memoized } from '../collections.js';
import { isFleeting, isSequential, stepsOf } from './calls.js';
import { lingering } from './settled.js';

/** What the writes that were not refused may have done, by path. A sequential create has only a prefix. */
const fatesOf = memoized(({ calls }: History) => {
  const fates = {
    deleted: new Set<string>(),
    fleeting: new Set<string>(),
    prefixes: new Set<string | undefined>(),
    fleetingPrefixes: new Set<string | undefined>(),
  };
  for (const call of calls) {
    if (call.type === 'fail' || (call.f !== 'create' && call.f !== 'delete' && call.f !== 'multi')) continue;
    for (const step of stepsOf(call)) {
      if (step.f === 'delete') fates.deleted.add(step.path);
      if (step.f !== 'create') continue;
      if (isSequential(step)) fates.prefixes.add(step.path);
      if (isFleeting(step)) (isSequential(step) ? fates.fleetingPrefixes : fates.fleeting).add(step.path);
    }
  }
  return fates;
});

/** Whether a znode can come or go at a path with no write that names that very path. */
export const unnamedChangesOf = lingering((history) => {
  const { fleeting, prefixes } = fatesOf(history);
  return (path) => fleeting.has(path) || prefixes.has(sequencePrefixOf(path));
});

const removablePathsOf = lingering((history) => {
  const { deleted, fleeting, fleetingPrefixes } = fatesOf(history);
  return (path) => deleted.has(path) || fleeting.has(path) || fleetingPrefixes.has(sequencePrefixOf(path));
});

/** Whether a znode at a path, once made, must stay. */
export function lastingPathsOf(history: History): (path: string) => boolean {
  const isRemovable = removablePathsOf(history);
  return (path) => !isRemovable(path);
}
