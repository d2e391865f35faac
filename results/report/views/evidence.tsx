import type { VNode } from 'preact';
import { clip, count, instant } from '../../../history/format.js';
import type { Anomaly } from '../../../history/result.js';
import { type Children, LeftOut, Table } from '../../html/parts.js';
import type { Clues } from '../clues.js';
import { nodeName } from '../describe.js';
import { chooseExchange } from '../exchange.js';
import type { Finding } from '../findings.js';
import type { FindingLogs } from '../logs.js';
import { findParting } from '../parting.js';
import { isNote, type Recording } from '../recording.js';
import { type Story, tellStory } from '../story.js';
import { Cycle } from './cycle.js';
import { Diagram } from './diagram.js';
import { LogTable, QuotedLog } from './logs.js';
import { OUTCOMES } from './looks.js';
import { PartingPicture } from './parting.js';
import { Replicas } from './replicas.js';
import { Linearization, LONGEST_LABEL, Overlaps } from './witness.js';

export const LONGEST_MESSAGE = 2000;

/** A checker's own evidence. */
export function Drawing({ anomaly, restOfQuote = [] }: { anomaly: Anomaly; restOfQuote?: string[] }): VNode | null {
  const { evidence, paths } = anomaly;
  switch (evidence?.kind) {
    case 'linearization':
      return <Linearization evidence={evidence} />;
    case 'cycle':
      return <Cycle edges={evidence.edges} />;
    case 'operations':
      return <Overlaps operations={evidence.operations} />;
    case 'replicas':
      return <Replicas differences={evidence.differences} total={paths?.length} />;
    case 'log':
      return (
        <>
          <h4>What {evidence.node === undefined ? 'your program' : nodeName(evidence.node)} logged</h4>
          <QuotedLog lines={[...evidence.lines, ...restOfQuote]} />
        </>
      );
    default:
      // A session's life is told as the finding's story.
      return null;
  }
}

/** With `isBackground`, the proof lies elsewhere, and these events only say what went on. */
function StoryTable({ story, isBackground }: { story: Story; isBackground: boolean }): VNode {
  const hasOutcomes = story.moments.some(({ outcome }) => outcome);
  return (
    <figure class="story">
      <Table head={['Time', 'Who', 'What', ...(hasOutcomes ? ['Outcome'] : []), 'Event']}>
        {story.moments.map(({ seconds, who, what, outcome, index, proves }) => (
          <tr class={proves && !isBackground ? 'proves' : undefined}>
            <td class="number">
              {proves && !isBackground && <b>▶ </b>}
              {instant(seconds)}
            </td>
            <td class="who">{who}</td>
            <td class="wide">{clip(what, LONGEST_LABEL)}</td>
            {hasOutcomes && (
              <td class="wide">
                {outcome &&
                  `${OUTCOMES[outcome.type].sign} ${clip(outcome.text, LONGEST_LABEL).replace(/(?<=\d) (?=m?s$)/, '\xa0')}`}
              </td>
            )}
            <td class="number aside" data-label="Event">
              {index !== undefined && count(index)}
            </td>
          </tr>
        ))}
      </Table>
      <figcaption>
        {isBackground
          ? "The proof is in your program's own history, which has no times. This is what went on while it ran."
          : '▶ marks the events that prove it; the others are what went on around them.'}
      </figcaption>
      <LeftOut amount={story.leftOut} what="event" where="history.jsonl" />
    </figure>
  );
}

/** A checker's evidence, and what a run adds to it. */
export function RunEvidence(props: { clues: Clues; recording: Recording; logs: FindingLogs }): VNode {
  const { clues, recording, logs } = props;
  const { anomaly } = clues.finding;
  const story = tellStory(clues, recording, logs.entries);
  const exchange = chooseExchange(clues, recording);
  const readings = clues.proofs.filter(isNote).filter((note) => note.f === 'replica');
  const isOfOwnHistory =
    anomaly.evidence?.kind !== 'log' && clues.proofs.length > 0 && clues.proofs.every(({ f }) => f === 'program');
  const parting = anomaly.evidence?.kind === 'replicas' && findParting(readings, recording.history);
  return (
    <>
      {parting && (
        <>
          <h4>Where the replicas part</h4>
          <PartingPicture parting={parting} terms={recording.leadership.terms} />
        </>
      )}
      <Drawing anomaly={anomaly} restOfQuote={logs.restOfQuote} />
      {isOfOwnHistory && (
        <p class="aside">
          These events are counted from 0 in your program's history, whose lines are counted from 1. The process{' '}
          <code>copy-2.1/0</code> is process 0 in the first life of copy 2.
        </p>
      )}
      {story.moments.length > 0 && (
        <>
          <h4>{clues.session ? `The life of session ${clues.session}` : 'What happened'}</h4>
          <StoryTable story={story} isBackground={isOfOwnHistory} />
        </>
      )}
      {clues.stretch && (
        <p>
          <a class="button" href="#timeline" data-from={clues.stretch.from} data-to={clues.stretch.to}>
            Show on the timeline
          </a>
        </p>
      )}
      {exchange && (
        <details class="packets">
          <summary>The packets</summary>
          <Diagram exchange={exchange} />
        </details>
      )}
      {logs.entries.length > 0 && (
        <details class="logs">
          <summary>The servers' logs</summary>
          <LogTable entries={logs.entries} />
        </details>
      )}
    </>
  );
}

/** A link to it opens it, as browsers open the `details` that holds a link's target. */
export function EvidenceCard({ finding, open, children }: { finding: Finding; open: boolean } & Children): VNode {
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
        {children}
      </div>
    </details>
  );
}
