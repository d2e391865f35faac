// A plan and a result as a page may show them: with no home path, wherever they can name a file.
import type { Plan } from '../../history/plan.js';
import type { Anomaly, Result } from '../../history/result.js';
import { commandWithoutHome, withoutHome } from '../home-paths.js';

function allWithoutHome<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, part: unknown) => (typeof part === 'string' ? withoutHome(part) : part));
}

/** The paths of any other finding are znodes. */
const publishedAnomaly = (anomaly: Anomaly): Anomaly =>
  anomaly.evidence?.kind === 'log' ? allWithoutHome(anomaly) : anomaly;

export function publishedResult(result: Result): Result {
  return {
    ...result,
    tested: withoutHome(result.tested),
    anomalies: result.anomalies.map(publishedAnomaly),
    notes: result.notes.map(publishedAnomaly),
    doubts: allWithoutHome(result.doubts),
  };
}

export function publishedPlan(plan: Plan): Plan {
  return { ...allWithoutHome(plan), command: commandWithoutHome(plan.command) };
}
