import type { VNode } from 'preact';
import { cheapest } from '../../../history/collections.js';
import { count, duration, instant } from '../../../history/format.js';
import type { Disruption } from '../../../history/result.js';
import { LeftOut, Section, Table } from '../../html/parts.js';
import { nodeNames } from '../describe.js';

const MOST_ROWS = 40;

export function Availability({ disruptions = [] }: { disruptions?: Disruption[] }): VNode | null {
  if (disruptions.length === 0) return null;
  const shown = cheapest(disruptions, MOST_ROWS, ({ unavailableMs }) => -unavailableMs);
  const longestMs = Math.max(1, ...shown.map(({ unavailableMs }) => unavailableMs));
  return (
    <Section id="availability" title="What each fault cost clients">
      <Table head={['Time', 'Fault', 'Struck', 'Sessions lost', 'No write answered for']}>
        {shown.map(({ name, atMs, nodes, unavailableMs, sessionsLost }) => (
          <tr>
            <td class="number">{instant(atMs / 1000)}</td>
            <td class="whole">{name}</td>
            <td class="whole">{nodes.length > 0 && nodeNames(nodes)}</td>
            <td class="number">{count(sessionsLost)}</td>
            <td>
              <span class="meter" style={{ width: `${Math.round((70 * unavailableMs) / longestMs)}%` }} />
              {duration(unavailableMs)}
            </td>
          </tr>
        ))}
      </Table>
      <LeftOut amount={disruptions.length - shown.length} what="shorter outage" where="result.json" />
    </Section>
  );
}
