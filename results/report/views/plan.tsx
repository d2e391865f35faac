// What a run set out to do.

import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { count, duration, instant, plural, secondsOf } from '../../../history/format.js';
import { type History, notesOf } from '../../../history/history.js';
import type { Plan, ScenarioDrive } from '../../../history/plan.js';
import { testSchema } from '../../../history/plan.js';
import { Facts, Section, Table, WebLink } from '../../html/parts.js';
import { STEP_OUTCOMES } from '../describe.js';

const STEP_SIGNS = { done: '✓', 'timed-out': '–', 'not-reached': '✗' };

function Steps({ history }: { history: History }): VNode {
  return (
    <Table head={['Began', 'Took', 'Step']}>
      {notesOf(history, 'step').map(({ time, value: { name, outcome, startedAt } }, at) => (
        <tr>
          <td class="number">{instant(secondsOf(startedAt))}</td>
          <td class="number" data-label="Took">
            {duration(secondsOf(time - startedAt) * 1000)}
          </td>
          <td class="wide">
            {STEP_SIGNS[outcome]} {at + 1}. {name}
            {outcome !== 'done' && <b> ({STEP_OUTCOMES[outcome]})</b>}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function Upgrade({ history }: { history: History }): VNode {
  return (
    <Section id="upgrade" title="The upgrade">
      <Steps history={history} />
    </Section>
  );
}

export function Scenario({ drive, history }: { drive: ScenarioDrive; history: History }): VNode {
  return (
    <Section id="scenario" title={`The scenario: ${drive.id}`}>
      <p>
        <b>{drive.title}</b> {drive.link && <WebLink address={drive.link} />}
      </p>
      {drive.account && <p>{drive.account}</p>}
      <p class="aside">
        Where the bug is present, it shows as <code>{drive.expectedAnomaly}</code>. The checkers are not told that.
        {drive.control && ' This run is the control, in which it must not show.'}
      </p>
      <Steps history={history} />
    </Section>
  );
}

function lines(texts: string[]): VNode | undefined {
  return texts.length > 0 ? <code class="lines">{texts.join('\n')}</code> : undefined;
}

export function Setup({ plan, history }: { plan: Plan; history: History }): VNode {
  const test = plan.drive.kind === 'test' ? plan.drive : undefined;
  const start = notesOf(history, 'start')[0]?.value;
  const observers = plan.observers ? ` and ${plural(plan.observers, 'observer')}` : '';
  const hashes = [plan.subject, test?.upgrade].flatMap((subject) => Object.entries(subject?.sha256 ?? {}));
  const otherOptions = Object.entries(test ?? {})
    .filter(([key]) => !(key in testSchema.shape))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const pace = test?.rate ? `${count(test.rate)} operations a second` : 'no limit on their rate';
  return (
    <Section id="setup" title="The setup">
      <Facts
        facts={{
          Target: plan.subject.name,
          'Upgraded to': test?.upgrade?.name,
          'Client library': plan.client,
          Ensemble: `${plural(plan.nodes, 'node')}${observers}, ${plan.runtime} runtime`,
          Workload: test && `${test.workload} for ${duration(test.timeLimitMs)}; ${test.concurrency} clients, ${pace}`,
          Nemeses: test && (test.nemeses.join(', ') || 'none'),

          Seed: String(plan.seed),
          Started: plan.startedAt,
          Timing:
            start &&
            plan.target.kind !== 'system' &&
            `tick ${duration(start.timing.tickMs)}, initLimit ${start.timing.initLimit}, syncLimit ${start.timing.syncLimit}`,
          Capabilities: start?.capabilities.join(', '),
          'Other options': lines(otherOptions),
          Configuration: plan.config?.file,
          Settings: lines(
            Object.entries({ ...plan.config?.settings, ...plan.settings }).map((entry) => entry.join('=')),
          ),
          'Replaced or left out': lines(Object.entries(plan.config?.leftOut ?? {}).map((entry) => entry.join(': '))),
          'Log level': plan.logLevel,
          'JVM arguments': lines(plan.jvmArgs),
          'SHA-256': lines(distinct(hashes.map(([file, hash]) => `${hash}  ${file}`))),
        }}
      />
    </Section>
  );
}
