import type { VNode } from 'preact';
import { clip, count, instant } from '../../../history/format.js';
import type { Evidence } from '../../../history/result.js';
import { type Children, LeftOut, Table } from '../../html/parts.js';
import type { Clues } from '../clues.js';
import { nodeName } from '../describe.js';
import { chooseExchange } from '../exchange.js';
import type { Finding } from '../findings.js';
import type { LogLine } from '../logs.js';
import type { Recording } from '../recording.js';
import { type Story, tellStory } from '../story.js';
import { Cycle } from './cycle.js';
import { Diagram } from './diagram.js';
import { OUTCOMES } from './looks.js';
import { Replicas } from './replicas.js';
import { Linearization, LONGEST_LABEL, Overlaps } from './witness.js';

const MOST_QUOTED_LINES = 60;
export const LONGEST_MESSAGE = 2000;

/** The end of a log that a checker or a doubt quotes. */
export function QuotedLog({ lines }: { lines: string[] }): VNode {
  const shown = lines.slice(-MOST_QUOTED_LINES);
  return (
    <>
      <pre class="log">{shown.map((line) => clip(line, LONGEST_LABEL)).join('\n')}</pre>
      <LeftOut amount={lines.length - shown.length} what="line" where="result.json" />
    </>
  );
}

function Drawing({ evidence }: { evidence: Evidence }): VNode | null {
  switch (evidence.kind) {
    case 'linearization':
      return <Linearization evidence={evidence} />;
    case 'cycle':
      return <Cycle edges={evidence.edges} />;
    case 'operations':
      return <Overlaps operations={evidence.operations} />;
    case 'replicas':
      return <Replicas differences={evidence.differences} />;
    case 'log':
      return (
        <>
          <h4>What {evidence.node === undefined ? 'your program' : nodeName(evidence.node)} logged</h4>
          <QuotedLog lines={evidence.lines} />
        </>
      );
    case 'session':
      // A session's life is told as the finding's story.
      return null;
  }
}

function StoryTable({ story }: { story: Story }): VNode {
  return (
    <figure>
      <Table head={['Time', 'Who', 'What', 'Outcome', 'Event']}>
        {story.moments.map(({ seconds, who, what, outcome, index, proves }) => (
          <tr class={proves ? 'proves' : undefined}>
            <td class="number">
              {proves && <b>▶ </b>}
              {instant(seconds)}
            </td>
            <td class="whole">{who}</td>
            <td>{clip(what, LONGEST_LABEL)}</td>
            <td>{outcome && `${OUTCOMES[outcome.type].sign} ${clip(outcome.text, LONGEST_LABEL)}`}</td>
            <td class="number aside">{count(index)}</td>
          </tr>
        ))}
      </Table>
      <figcaption>▶ marks the events that prove it; the others are what went on around them.</figcaption>
      <LeftOut amount={story.leftOut} what="event" where="history.jsonl" />
    </figure>
  );
}

function LogTable({ lines }: { lines: LogLine[] }): VNode {
  return (
    <figure>
      <Table head={['Time', 'Node', 'Line']}>
        {lines.map(({ seconds, node, text, concerned }) => (
          <tr class={concerned ? 'proves' : undefined}>
            <td class="number">
              {concerned && <b>▶ </b>}
              {instant(seconds)}
            </td>
            <td class="whole">{nodeName(node)}</td>
            <td>
              <code>{text}</code>
            </td>
          </tr>
        ))}
      </Table>
      <figcaption>
        A selection from that time. ▶ marks those that name this finding's sessions or zxids. The whole logs are in the
        run's folder, under nodes/.
      </figcaption>
    </figure>
  );
}

/** What a run adds to a checker's own evidence. */
export function Surroundings(props: { clues: Clues; recording: Recording; logs: LogLine[] }): VNode {
  const { clues, recording, logs } = props;
  const story = tellStory(clues, recording);
  const exchange = chooseExchange(clues, recording);
  return (
    <>
      {story.moments.length > 0 && (
        <>
          <h4>{clues.session ? `The life of session ${clues.session}` : 'What happened'}</h4>
          <StoryTable story={story} />
        </>
      )}
      {clues.focus && (
        <p>
          <a class="button" href="#timeline" data-from={clues.focus.from} data-to={clues.focus.to}>
            Show on the timeline
          </a>
        </p>
      )}
      {exchange && (
        <>
          <h4>The packets</h4>
          <Diagram exchange={exchange} />
        </>
      )}
      {logs.length > 0 && (
        <>
          <h4>The servers' logs</h4>
          <LogTable lines={logs} />
        </>
      )}
    </>
  );
}

/** A link to it opens it, as browsers open the `details` that holds a link's target. */
export function EvidenceCard({ finding, open, children }: { finding: Finding; open: boolean } & Partial<Children>) {
  const { type, message, evidence } = finding.anomaly;
  return (
    <details class="card evidence" open={open}>
      <summary>
        <h3>
          {finding.title}: <code>{type}</code>
        </h3>
      </summary>
      <div id={finding.id} tabindex={-1}>
        {/* A cycle's drawing has the same sentences. */}
        {evidence?.kind !== 'cycle' && <p>{clip(message, LONGEST_MESSAGE)}</p>}
        {evidence && <Drawing evidence={evidence} />}
        {children}
      </div>
    </details>
  );
}
