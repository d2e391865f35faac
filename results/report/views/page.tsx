import type { Plan } from '../../../history/plan.js';
import type { Result } from '../../../history/result.js';
import { renderDocument } from '../../html/document.js';
import { Command, Section } from '../../html/parts.js';
import { circumstanceOf } from '../cause.js';
import type { Clues } from '../clues.js';
import { measureExercise } from '../exercise.js';
import { type Finding, type FindingGroup, groupFindings } from '../findings.js';
import type { FindingLogs } from '../logs.js';
import { publishedResult } from '../published.js';
import type { Recording } from '../recording.js';
import { Availability } from './availability.js';
import { Checked, Exercised } from './coverage.js';
import { Drawing, EvidenceCard, RunEvidence } from './evidence.js';
import { VERDICTS } from './looks.js';
import { Scenario, Setup, Upgrade } from './plan.js';
import { Summary } from './summary.js';
import { Terms } from './terms.js';
import { Timeline } from './timeline.js';

export interface RunReport {
  plan: Plan;
  result: Result;
  recording: Recording;
  groups: FindingGroup[];
  /** One for each finding shown, as are the logs. */
  clues: Clues[];
  logs: FindingLogs[];
}

const titleOf = (result: Result): string => `${VERDICTS[result.verdict].word}: ${result.tested}`;

/** One fault often breaks many guarantees, and the evidence of each is long. */
const OPEN_AT_FIRST = 2;

function isOpen(finding: Finding, groups: FindingGroup[]): boolean {
  return groups.slice(0, OPEN_AT_FIRST).some((group) => !group.tolerated && group.shown[0] === finding);
}

export function renderRunPage({ plan, result, recording, groups, clues, logs }: RunReport): string {
  const { history } = recording;
  const exercise = measureExercise(recording);
  const exercised = <Exercised result={result} exercise={exercise} />;
  const cluesOf = (finding: Finding): Clues => clues.find((each) => each.finding === finding) as Clues;
  const body = (
    <>
      <Summary
        result={result}
        groups={groups}
        parts={{ evidence: clues.length > 0 && 'Proof', timeline: 'Timeline', setup: 'Setup' }}
        circumstanceOf={(finding) => circumstanceOf(cluesOf(finding), recording, plan)}
      >
        <p class="repeat">
          <span class="aside">Repeat it with</span> <Command command={plan.command} />
        </p>
      </Summary>
      {result.verdict !== 'invalid' && exercised}
      {clues.length > 0 && (
        <Section id="evidence" title="The proof">
          {clues.map((each, at) => (
            <EvidenceCard finding={each.finding} open={isOpen(each.finding, groups)}>
              <RunEvidence clues={each} recording={recording} logs={logs[at] as FindingLogs} />
            </EvidenceCard>
          ))}
        </Section>
      )}
      <Timeline recording={recording} findings={clues} />
      {plan.drive.kind === 'scenario' && <Scenario drive={plan.drive} history={history} />}
      {plan.drive.kind === 'test' && (plan.drive.upgrade || 'roll' in plan.drive) && <Upgrade history={history} />}
      {result.verdict === 'invalid' && exercised}
      <Availability disruptions={result.availability} faults={history.faults} />
      <Checked result={result} operations={exercise.operations} />
      <Setup plan={plan} history={history} />
      <Terms of={history.calls.length > 0 ? 'zookeeper' : 'system'} />
    </>
  );
  return renderDocument(titleOf(result), body, { script: 'timeline.js' });
}

/** The page of a checked history file, which has no run behind it. */
export function renderFindingsPage(checked: Result): string {
  const result = publishedResult(checked);
  const groups = groupFindings(result);
  const body = (
    <>
      <Summary result={result} groups={groups} parts={{ evidence: groups.length > 0 && 'Proof' }} />
      {groups.length > 0 && (
        <Section id="evidence" title="The proof">
          {groups
            .flatMap((group) => group.shown)
            .map((finding) => (
              <EvidenceCard finding={finding} open={isOpen(finding, groups)}>
                <Drawing anomaly={finding.anomaly} />
              </EvidenceCard>
            ))}
        </Section>
      )}
      <Checked result={result} />
      <Terms of="file" />
    </>
  );
  return renderDocument(titleOf(result), body);
}
