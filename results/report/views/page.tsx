import type { Plan } from '../../../history/plan.js';
import type { Result } from '../../../history/result.js';
import { renderDocument } from '../../html/document.js';
import { Section } from '../../html/parts.js';
import type { Clues } from '../clues.js';
import { measureExercise } from '../exercise.js';
import { type Finding, type FindingGroup, groupFindings } from '../findings.js';
import type { LogLine } from '../logs.js';
import type { Recording } from '../recording.js';
import { Availability } from './availability.js';
import { Checked, Exercised } from './coverage.js';
import { EvidenceCard, Surroundings } from './evidence.js';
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
  logs: LogLine[][];
}

const titleOf = (result: Result): string => `${VERDICTS[result.verdict].word}: ${result.tested}`;

/** One fault often breaks many guarantees, and the evidence of each is long. */
const OPEN_AT_FIRST = 2;

function isOpen(finding: Finding, groups: FindingGroup[]): boolean {
  return groups.slice(0, OPEN_AT_FIRST).some((group) => !group.tolerated && group.shown[0] === finding);
}

export function renderRunPage({ plan, result, recording, groups, clues, logs }: RunReport): string {
  const { history } = recording;
  const exercise = measureExercise(history);
  const exercised = <Exercised result={result} exercise={exercise} />;
  const body = (
    <>
      <Summary result={result} groups={groups}>
        <p class="command">
          <span class="aside">Repeat it with</span>{' '}
          <code>
            {plan.command.split(/(?= --)/).map((option) => (
              <span>{option}</span>
            ))}
          </code>
        </p>
      </Summary>
      {result.verdict !== 'invalid' && exercised}
      {plan.drive.kind === 'scenario' && <Scenario drive={plan.drive} history={history} />}
      {plan.drive.kind === 'test' && plan.drive.upgrade && <Upgrade history={history} />}
      <Timeline recording={recording} findings={clues} />
      {clues.length > 0 && (
        <Section id="evidence" title="Evidence">
          {clues.map((each, at) => (
            <EvidenceCard finding={each.finding} open={isOpen(each.finding, groups)}>
              <Surroundings clues={each} recording={recording} logs={logs[at] ?? []} />
            </EvidenceCard>
          ))}
        </Section>
      )}
      {result.verdict === 'invalid' && exercised}
      <Availability disruptions={result.availability} />
      <Checked result={result} operations={exercise.operations} />
      <Setup plan={plan} history={history} />
      <Terms ofRun />
    </>
  );
  return renderDocument(titleOf(result), body, { script: 'timeline.js' });
}

/** The page of a checked history file, which has no run behind it. */
export function renderFindingsPage(result: Result): string {
  const groups = groupFindings(result);
  const body = (
    <>
      <Summary result={result} groups={groups} />
      {groups.length > 0 && (
        <Section id="evidence" title="Evidence">
          {groups
            .flatMap((group) => group.shown)
            .map((finding) => (
              <EvidenceCard finding={finding} open={isOpen(finding, groups)} />
            ))}
        </Section>
      )}
      <Checked result={result} />
      <Terms />
    </>
  );
  return renderDocument(titleOf(result), body);
}
