import type { VNode } from 'preact';
import { cheapest } from '../../../history/collections.js';
import { count, duration, instant } from '../../../history/format.js';
import type { FaultCall } from '../../../history/history.js';
import type { Disruption } from '../../../history/result.js';
import { LeftOut, Section, Table } from '../../html/parts.js';
import { nodeNames } from '../describe.js';

const MOST_ROWS = 40;

export function Availability(props: { disruptions?: Disruption[]; faults: FaultCall[] }): VNode | null {
  const { disruptions = [], faults } = props;
  if (disruptions.length === 0) return null;
  const missed = new Map(faults.filter(({ landed }) => !landed).map((fault) => [fault.invoked, fault]));
  const shown = cheapest(disruptions, MOST_ROWS, ({ unavailableMs }) => -unavailableMs);
  const longestMs = Math.max(1, ...shown.map(({ unavailableMs }) => unavailableMs));
  return (
    <Section id="availability" title="What each fault cost clients">
      <Table head={['Time', 'Fault', 'Struck', 'Sessions lost', 'Longest outage of writes']}>
        {shown.map(({ name, event, atMs, nodes, unavailableMs, sessionsLost }) => {
          const miss = missed.get(event);
          // What was lost in the period of a fault that missed is still true, but is not that fault's doing.
          const isBlank = miss && unavailableMs === 0 && sessionsLost === 0;
          return (
            <tr>
              <td class="number">{instant(atMs / 1000)}</td>
              <td>{name}</td>
              <td data-label={!miss && nodes.length > 0 ? 'Struck' : undefined}>
                {miss ? <b>did not land</b> : nodes.length > 0 && nodeNames(nodes.toSorted((a, b) => a - b))}
                {miss?.evidence && <small>{miss.evidence}</small>}
              </td>
              <td class="wide" data-label="Sessions lost">
                {!isBlank && count(sessionsLost)}
              </td>
              <td class="wide" data-label="Longest outage of writes">
                {unavailableMs > 0 && (
                  <span class="meter" style={{ width: `${Math.round((25 * unavailableMs) / longestMs)}%` }} />
                )}
                {!isBlank && (unavailableMs > 0 ? duration(unavailableMs) : 'none')}
              </td>
            </tr>
          );
        })}
      </Table>
      <p class="aside">
        Each row counts from its own start to that of the next, so one long outage can stand in several rows.
      </p>
      <LeftOut amount={disruptions.length - shown.length} what="shorter outage" where="result.json" />
    </Section>
  );
}
