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

/** Findings of one type that are all news, or all of one known bug. */
export interface FindingGroup {
  type: string;
  tolerated: boolean;
  /** How many of them the result keeps. */
  kept: number;
  /** How many more of its type there were, which the result only counts. Set on the first group of a type. */
  unkept: number;
  /** Whether it is the only group of its type, so that those are known to be like it. */
  isWholeType: boolean;
  /** Never empty, so that a common type hides no rare one. */
  shown: [Finding, ...Finding[]];
}

function alike(anomalies: Anomaly[]): [Anomaly, ...Anomaly[]][] {
  const groups = groupBy(anomalies, ({ type, known, regressionOf }) => JSON.stringify([type, known, regressionOf]));
  return [...groups.values()].sort(([a], [b]) => Number(Boolean(a.known)) - Number(Boolean(b.known)));
}

/** News comes first, and notes last. `prepare` is applied to each finding that is shown. */
export function groupFindings(result: Result, prepare = (anomaly: Anomaly): Anomaly => anomaly): FindingGroup[] {
  const intolerable = alike(result.anomalies);
  const groups = [...intolerable, ...alike(result.notes)];
  const each = Math.max(1, Math.min(SHOWN_OF_A_TYPE, Math.floor(SHOWN_IN_ALL / groups.length)));
  return groups.map((anomalies, position) => {
    const tolerated = position >= intolerable.length;
    const kind = tolerated ? 'note' : 'finding';
    const shown = anomalies.slice(0, each).map((anomaly, at): Finding => {
      // 1, 1b, 1c, and then 2 for the next type.
      const number = `${position + 1 - (tolerated ? intolerable.length : 0)}${at > 0 ? (10 + at).toString(36) : ''}`;
      const title = `${tolerated ? 'Note' : 'Finding'} ${number}`;
      return { id: `${kind}-${number}`, title, anomaly: prepare(anomaly), tolerated };
    });
    const [{ type, total }] = anomalies;
    const ofType = (tolerated ? result.notes : result.anomalies).filter((anomaly) => anomaly.type === type).length;
    const counts = {
      kept: anomalies.length,
      unkept: (total ?? ofType) - ofType,
      isWholeType: ofType === anomalies.length,
    };
    return { type, tolerated, ...counts, shown: shown as FindingGroup['shown'] };
  });
}
