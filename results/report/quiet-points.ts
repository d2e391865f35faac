import { secondsOf } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { Stretch } from './timeline/data.js';

const READER = /^reader-\d+$/;

/** When, during the load, the harness held its clients back to read the replicas. Its readers live just that long. */
export function quietPointsOf(history: History): Stretch[] {
  const loadEnd = notesOf(history, 'phase').find(({ value }) => value.name === 'heal')?.time ?? Infinity;
  const connections = new Map<number, Stretch>();
  for (const call of history.calls) {
    if (call.invokedAt >= loadEnd) break;
    if (call.f === 'connect' && READER.test(call.value.client)) {
      connections.set(call.process, { from: secondsOf(call.invokedAt), to: secondsOf(call.invokedAt) });
    }
    const connection = connections.get(call.process);
    if (connection && call.completedAt < Infinity) connection.to = Math.max(connection.to, secondsOf(call.completedAt));
  }
  const points: Stretch[] = [];
  for (const connection of connections.values()) {
    const last = points.at(-1);
    if (last && connection.from <= last.to) last.to = Math.max(last.to, connection.to);
    else points.push(connection);
  }
  return points;
}
