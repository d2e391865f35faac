import { gzipSync } from 'node:zlib';
import type { VNode } from 'preact';
import { count } from '../../../history/format.js';
import { Section, Table } from '../../html/parts.js';
import type { Clues } from '../clues.js';
import { quietPointsOf } from '../quiet-points.js';
import type { Recording } from '../recording.js';
import { clientLanes } from '../timeline/client-lanes.js';
import type { TimelineData } from '../timeline/data.js';
import { ensembleLanes } from '../timeline/ensemble-lanes.js';
import { measureLoad } from '../timeline/load.js';
import { QUIET_POINT } from './terms.js';

/** By the key that does the same. */
const CONTROLS = { '+': 'Zoom in', '-': 'Zoom out', ArrowLeft: 'Earlier', ArrowRight: 'Later', Home: 'Whole run' };

/** The frame that `results/browser/timeline.ts` fills, and its data. */
export function Timeline({ recording, findings }: { recording: Recording; findings: Clues[] }): VNode {
  const { lanes, shown, total } = clientLanes(recording, findings);
  const quietPoints = quietPointsOf(recording.history);
  const data: TimelineData = {
    end: recording.end,
    ensemble: ensembleLanes(recording, findings, quietPoints),
    load: measureLoad(recording.totals),
    quietPoints,
    clients: lanes,
  };
  return (
    <Section id="timeline" title="Timeline">
      <noscript>The timeline needs JavaScript. The rest of this page does not.</noscript>
      <div class="controls">
        {Object.entries(CONTROLS).map(([key, name]) => (
          <button type="button" data-key={key}>
            {name}
          </button>
        ))}
        <output id="range" />
        <span class="aside hint">Drag to zoom, point for details. Keys: + − ← → Home</span>
      </div>
      <div id="panels" data-timeline={gzipSync(JSON.stringify(data), { level: 1 }).toString('base64')} />
      <p class="aside">
        {recording.leadership.source === 'packets'
          ? 'Leaders and epochs are read from the packets between the nodes. A node counts as cut off from the first packet of its link that was held or cut.'
          : 'Roles are what each node said when it was asked, so a change shows late, and a short one may not show.'}
      </p>
      {quietPoints.length > 0 && <p class="aside">A grey band is a quiet point. {QUIET_POINT}</p>}
      {shown < total && (
        <p class="aside" id="sampled">
          Left out: {count(total - shown)} of the {count(total)} operations, from the clients' lanes only. Those nearest
          to findings are all there; the rest are a sample. Throughput and latency count every one. See history.jsonl.
        </p>
      )}
      <details id="in-view">
        <summary>What is in view, as a table</summary>
        <Table head={['From', 'To', 'Lane', 'What', 'Details']}>{null}</Table>
        <p class="aside" />
      </details>
    </Section>
  );
}
