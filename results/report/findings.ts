import { groupBy } from '../../history/collections.js';
import type { Anomaly, Result } from '../../history/result.js';

const SHOWN_OF_A_TYPE = 3;
const SHOWN_IN_ALL = 24;

/** An anomaly or a note that the report shows with its evidence. */
export interface Finding {
  /** Its anchor in the page. */
  id: string;
  title: string;
  anomaly: Anomaly;
  /** A note: behaviour that is documented as a limit, and leaves the verdict as it is. */
  tolerated: boolean;
}

/** Findings of one type. */
export interface FindingGroup {
  type: string;
  tolerated: boolean;
  total: number;
  /** Never empty, so that a common type hides no rare one. */
  shown: [Finding, ...Finding[]];
}

export function groupFindings(result: Result): FindingGroup[] {
  const byType = (anomalies: Anomaly[]) => [...groupBy(anomalies, (anomaly) => anomaly.type).values()];
  const groups = [...byType(result.anomalies), ...byType(result.notes)];
  const intolerable = byType(result.anomalies).length;
  const each = Math.max(1, Math.min(SHOWN_OF_A_TYPE, Math.floor(SHOWN_IN_ALL / groups.length)));
  return groups.map((anomalies, position) => {
    const tolerated = position >= intolerable;
    const kind = tolerated ? 'note' : 'finding';
    const shown = anomalies.slice(0, each).map((anomaly, at): Finding => {
      // 1, 1b, 1c, and then 2 for the next type.
      const number = `${position + 1 - (tolerated ? intolerable : 0)}${at > 0 ? (10 + at).toString(36) : ''}`;
      return { id: `${kind}-${number}`, title: `${tolerated ? 'Note' : 'Finding'} ${number}`, anomaly, tolerated };
    });
    const [{ type, total = anomalies.length }] = anomalies;
    return { type, tolerated, total, shown: shown as FindingGroup['shown'] };
  });
}
