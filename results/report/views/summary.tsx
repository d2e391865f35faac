// The first screen: the verdict, and why.
import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { clip, count, plural } from '../../../history/format.js';
import type { Doubt, Result } from '../../../history/result.js';
import { lastErrorIn } from '../../../history/server-log.js';
import { commandWithoutHome } from '../../home-paths.js';
import { Badge, type Children, Command, LeftOut } from '../../html/parts.js';
import { StandingLine } from '../../html/standing.js';
import { errorLineOf } from '../../signature.js';
import { type Bugs, standingOf } from '../../standing.js';
import type { Finding, FindingGroup } from '../findings.js';
import { LONGEST_MESSAGE } from './evidence.js';
import { QuotedLog } from './logs.js';
import { VERDICTS } from './looks.js';

const MOST_DOUBTS = 20;

function meaningOf({ verdict, operations }: Result, groups: FindingGroup[]): string {
  const checked = plural(operations.ok + operations.fail + operations.info, 'operation');
  if (verdict === 'valid') return `No guarantee was seen to break in ${checked}.`;
  if (verdict === 'unknown') return 'Nothing was proved either way. This is not a pass.';
  const broken = groups.filter(({ tolerated }) => !tolerated);
  const findings = broken.reduce((sum, { kept, unkept }) => sum + kept + unkept, 0);
  const guarantees = distinct(broken.map(({ shown }) => shown[0].anomaly.guarantee)).length;
  const opening = guarantees > 1 ? `${count(guarantees)} guarantees were` : 'A guarantee was';
  return `${opening} broken: ${plural(findings, 'finding')} in ${checked}.`;
}

interface CardContext {
  bugs?: Bugs;
  /** What the run tells of a cause that the finding does not give. */
  circumstanceOf?: (finding: Finding) => string | undefined;
}

function Cause({ finding, circumstanceOf }: { finding: Finding } & CardContext): VNode | null {
  const { origin, message, evidence } = finding.anomaly;
  const errorLine = errorLineOf({ evidence }) ?? (evidence?.kind === 'log' ? lastErrorIn(evidence.lines) : undefined);
  if (errorLine && !origin) {
    return message.includes(errorLine) ? null : (
      <p>
        <b>The cause, as it was logged:</b> <code>{clip(errorLine, LONGEST_MESSAGE)}</code>
      </p>
    );
  }
  const cause = origin ?? (finding.tolerated ? undefined : circumstanceOf?.(finding));
  return cause ? (
    <p>
      <b>The cause:</b> {clip(cause, LONGEST_MESSAGE)}
    </p>
  ) : null;
}

function GroupCard({ group, ...context }: { group: FindingGroup } & CardContext): VNode {
  const { type, tolerated, kept, unkept, isWholeType, shown } = group;
  const [first, ...others] = shown;
  const { message, evidence } = first.anomaly;
  const total = kept + (isWholeType ? unkept : 0);
  return (
    <article class={`card ${tolerated ? 'plain' : 'bad'}`}>
      <h2>
        <a href={`#${first.id}`}>
          {first.title}: <code>{type}</code>
        </a>
        {total > 1 && <span class="aside"> and {count(total - 1)} more like it</span>}
      </h2>
      <p>
        {evidence?.kind === 'cycle'
          ? `${count(evidence.edges.length)} transactions form a cycle, in which each must come before the next.`
          : clip(message, LONGEST_MESSAGE)}
      </p>
      {first.anomaly.step && (
        <p>
          <b>Seen at the step:</b> {first.anomaly.step}
        </p>
      )}
      <p>
        <b>{tolerated ? 'What one might expect:' : 'The guarantee:'}</b> {first.anomaly.guarantee}
      </p>
      <Cause finding={first} {...context} />
      {(!tolerated || first.anomaly.known) && <StandingLine standing={standingOf(first.anomaly, context.bugs)} />}
      {tolerated && (
        <p class="aside">
          This breaks no promise of the system, and leaves the verdict as it is. <code>--strict</code> makes it a
          finding.
        </p>
      )}
      <p class="aside">
        <a href={`#${first.id}`}>See the proof</a>
        {others.map(({ id, title }) => (
          <>
            {' · '}
            <a href={`#${id}`}>{title}</a>
          </>
        ))}
        {total > shown.length && ` · ${count(total - shown.length)} more not shown`}
        {!isWholeType && unkept > 0 && ` · ${count(unkept)} more of this type were only counted`}
      </p>
    </article>
  );
}

function DoubtCard({ doubt }: { doubt: Doubt }): VNode {
  return (
    <article class="card unsure">
      <h2>A doubt</h2>
      <p>{clip(doubt.cause, LONGEST_MESSAGE)}</p>
      <p>
        <b>Next step:</b> {doubt.nextStep}
      </p>
      {doubt.log && doubt.log.length > 0 && <QuotedLog lines={doubt.log} />}
    </article>
  );
}

interface SummaryProps extends Partial<Children>, Pick<CardContext, 'circumstanceOf'> {
  result: Result;
  groups: FindingGroup[];
  /** The titles of the page's main parts, by their ids. */
  parts: Record<string, string | false>;
}

export function Summary({ result, groups, parts, circumstanceOf, children }: SummaryProps): VNode {
  const [subject, ...particulars] = result.tested.split('; ');
  return (
    <>
      <header>
        <nav class="aside" aria-label="This report">
          zooquake report
          {Object.entries({ ...parts, terms: 'How to read it' }).map(
            ([id, title]) => title && [' · ', <a href={`#${id}`}>{title}</a>],
          )}
        </nav>
        <h1>
          <Badge look={VERDICTS[result.verdict]} /> {subject}
          {particulars.length > 0 && <span class="particulars">{particulars.join(' · ')}</span>}
        </h1>
        <p class="lead">{meaningOf(result, groups)}</p>
        {result.gains && (
          <p id="gains">
            <b>By the catalog, this upgrade gains bugs.</b>{' '}
            {result.gains.bugs.map(({ id, title }) => `${id}: ${title}. `)}
            To see whether they show with your settings, run{' '}
            <Command command={commandWithoutHome(result.gains.command)} />
          </p>
        )}
      </header>
      <div class="cards">
        {groups.map(
          (group) => !group.tolerated && <GroupCard group={group} bugs={result.bugs} circumstanceOf={circumstanceOf} />,
        )}
        {result.doubts.slice(0, MOST_DOUBTS).map((doubt) => (
          <DoubtCard doubt={doubt} />
        ))}
        {groups.map(
          (group) => group.tolerated && <GroupCard group={group} bugs={result.bugs} circumstanceOf={circumstanceOf} />,
        )}
      </div>
      <LeftOut amount={result.doubts.length - MOST_DOUBTS} what="doubt" where="the result's JSON" />
      {children}
    </>
  );
}
