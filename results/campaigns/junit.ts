import xmlbuilder from 'xmlbuilder';
import { describeStanding, standingOf } from '../standing.js';
import { type Entry, explain, type Night, STATUSES, titleOf } from './night.js';

const ELEMENTS = { bad: 'failure', unsure: 'error', known: 'skipped', plain: 'skipped', good: undefined } as const;

const elementOf = ({ status }: Entry) => ELEMENTS[STATUSES[status].tone];

function detailsOf({ findings, bugs }: Entry): string {
  const lines = findings.map((finding) => {
    const standing = standingOf(finding, bugs);
    return `${finding.type}: ${finding.message}${standing ? ` (${describeStanding(standing)})` : ''}`;
  });
  return lines.join('\n');
}

/** News is a failure, what proved nothing is an error, and an expected failure is skipped. */
export function renderJUnit(nights: Night[]): string {
  const root = xmlbuilder.create('testsuites', { encoding: 'UTF-8', invalidCharReplacement: '\ufffd' });
  for (const night of nights) {
    const having = (element: string): number => night.entries.filter((entry) => elementOf(entry) === element).length;
    const suite = root.ele('testsuite', {
      name: titleOf(night),
      tests: night.entries.length,
      failures: having('failure'),
      errors: having('error'),
      skipped: having('skipped'),
      time: night.entries.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
    });
    for (const entry of night.entries) {
      const { name, target, seconds, status, command, run } = entry;
      const testCase = suite.ele('testcase', { classname: target, name, time: seconds.toFixed(3) });
      const element = elementOf(entry);
      if (element) testCase.ele(element, { message: `${STATUSES[status].word}: ${explain(entry)}` }, detailsOf(entry));
      if (run) testCase.ele('system-out', {}, `run: ${run}\nrepeat: ${command}`);
    }
  }
  return `${root.end({ pretty: true })}\n`;
}
