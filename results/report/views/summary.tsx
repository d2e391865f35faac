// The first screen: the verdict, and why.
import type { VNode } from 'preact';
import { clip, count, plural } from '../../../history/format.js';
import type { Doubt, Result } from '../../../history/result.js';
import { Badge, type Children, LeftOut } from '../../html/parts.js';
import type { FindingGroup } from '../findings.js';
import { LONGEST_MESSAGE, QuotedLog } from './evidence.js';
import { VERDICTS } from './looks.js';

const MOST_DOUBTS = 20;

function meaningOf({ verdict, operations }: Result, groups: FindingGroup[]): string {
  const checked = plural(operations.ok + operations.fail + operations.info, 'operation');
  if (verdict === 'valid') return `No guarantee was seen to break in ${checked}.`;
  if (verdict === 'unknown') return 'Nothing was proved either way. This is not a pass.';
  const findings = groups.reduce((sum, { tolerated, total }) => sum + (tolerated ? 0 : total), 0);
  return `A guarantee was broken: ${plural(findings, 'finding')} in ${checked}.`;
}

function GroupCard({ group: { type, tolerated, total, shown } }: { group: FindingGroup }): VNode {
  const [first, ...others] = shown;
  return (
    <article class={`card ${tolerated ? 'plain' : 'bad'}`}>
      <h2>
        <a href={`#${first.id}`}>
          {first.title}: <code>{type}</code>
        </a>
        {total > 1 && <span class="aside"> and {count(total - 1)} more like it</span>}
      </h2>
      <p>{clip(first.anomaly.message, LONGEST_MESSAGE)}</p>
      {first.anomaly.step && (
        <p>
          <b>Seen at the step:</b> {first.anomaly.step}
        </p>
      )}
      <p>
        <b>{tolerated ? 'What one might expect:' : 'The guarantee:'}</b> {first.anomaly.guarantee}
      </p>
      {tolerated && (
        <p class="aside">
          This is a documented limit, and leaves the verdict as it is. <code>--strict</code> makes it a finding.
        </p>
      )}
      <p class="aside">
        <a href={`#${first.id}`}>See the evidence</a>
        {others.map(({ id, title }) => (
          <>
            {' · '}
            <a href={`#${id}`}>{title}</a>
          </>
        ))}
        {total > shown.length && ` · ${count(total - shown.length)} more not shown`}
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

export function Summary({ result, groups, children }: { result: Result; groups: FindingGroup[] } & Partial<Children>) {
  const [subject, ...particulars] = result.tested.split('; ');
  return (
    <>
      <header>
        <p class="aside">
          zooquake report · <a href="#terms">how to read it</a>
        </p>
        <h1>
          <Badge look={VERDICTS[result.verdict]} /> {subject}
          {particulars.length > 0 && <span class="particulars">{particulars.join(' · ')}</span>}
        </h1>
        <p class="lead">{meaningOf(result, groups)}</p>
        {children}
      </header>
      <div class="cards">
        {groups.map((group) => !group.tolerated && <GroupCard group={group} />)}
        {result.doubts.slice(0, MOST_DOUBTS).map((doubt) => (
          <DoubtCard doubt={doubt} />
        ))}
        {groups.map((group) => group.tolerated && <GroupCard group={group} />)}
      </div>
      <LeftOut amount={result.doubts.length - MOST_DOUBTS} what="doubt" where="the result's JSON" />
    </>
  );
}
