import { expect, it } from 'vitest';
import { weigh as weighRuns } from '../../tools/campaign/expectations.js';
import { anomalyWith, resultWith } from '../results/scripted-run.js';

const weigh = (result, ...rest) => weighRuns({ verdict: result.verdict, runs: [{ name: 'run', result }] }, ...rest);
const restart = (line) => anomalyWith({ type: 'failed-restart', evidence: { kind: 'log', node: 1, lines: [line] } });
const invalid = (...anomalies) => resultWith({ anomalies });
const valid = resultWith();
const unknown = resultWith({ verdict: 'unknown', doubts: [{ cause: 'The ensemble never formed.' }] });

const known = { reason: 'a known bug', anomalies: ['failed-restart'], containing: 'epoch' };
const rare = { ...known, sometimes: true };
const neverForms = { reason: 'it is broken', anomalies: [], containing: 'never formed' };

it.each([
  ['a valid run', valid, [], 'passed'],
  ['a finding', invalid(restart('epoch')), [], 'finding'],
  ['a known finding', invalid(restart('old epoch')), [known], 'expected'],
  ['its type, from another cause', invalid(restart('disk')), [known], 'finding'],
  ['another type beside it', invalid(restart('epoch'), anomalyWith()), [known], 'finding'],
  ['another cause beside it', invalid(restart('epoch'), restart('disk')), [rare], 'finding'],
  ['a known finding that stays away', valid, [known], 'unexpected-pass'],
  ['a rare one that stays away', valid, [rare], 'passed'],
  ['a run that proves nothing', unknown, [known], 'unknown'],
  ['a known doubt', unknown, [neverForms], 'expected'],
  ['another doubt', unknown, [{ ...neverForms, containing: 'budget' }], 'unknown'],
  ['a known doubt that stays away', valid, [neverForms], 'unexpected-pass'],
  ['a finding in place of a known doubt', invalid(anomalyWith()), [neverForms], 'finding'],
])('%s', (_, result, expectations, status) => {
  expect(weigh(result, expectations).status).toBe(status);
});

it("takes the other symptoms of a scenario's bug as known only if the bug showed", () => {
  const statusOf = (...anomalies) => weigh(invalid(...anomalies), [known], ['failed-restart']).status;
  expect([statusOf(anomalyWith(), restart('epoch')), statusOf(anomalyWith())]).toEqual(['expected', 'finding']);
});

it('finds the news in a hunt that mostly met a known bug, and points at its round', () => {
  const results = [valid, invalid(restart('epoch')), unknown, invalid(restart('epoch'), anomalyWith())];
  const runs = results.map((result, at) => ({ name: `round-${at}`, result }));
  expect(weighRuns({ verdict: 'invalid', runs }, [rare])).toMatchObject({
    status: 'finding',
    run: 'round-3',
    operations: 52,
    findings: [
      { type: 'lost-write', run: 'round-3' },
      { type: 'failed-restart', run: 'round-1' },
    ],
  });
});

it('keeps the news apart from a known finding of the same type', () => {
  const result = invalid({ ...restart('epoch'), message: 'Known.' }, { ...restart('disk'), message: 'New.' });
  expect(weigh(result, [known])).toMatchObject({
    remark: 'failed-restart: New.',
    findings: [
      { message: 'New.', expected: false },
      { message: 'Known.', expected: true },
    ],
  });
});

it('lets no expected finding hide unknown rounds, nor count in a staging that broke', () => {
  const statusOf = (...results) =>
    weighRuns({ verdict: 'invalid', runs: results.map((result) => ({ name: 'run', result })) }, [known]).status;
  expect(statusOf(invalid(restart('epoch')), unknown, unknown, valid)).toBe('unknown');
  expect(statusOf(invalid(restart('epoch')), valid)).toBe('expected');
  expect(statusOf({ ...invalid(restart('epoch')), isStaged: false })).toBe('unknown');
});

it('keeps why a finding is expected, and its bug, beside news with the same symptom', () => {
  const bugs = { 'BUG-1': { title: 'A bug', remedy: 'fixed in 2' } };
  const anomalies = [{ ...restart('epoch'), known: 'BUG-1' }, { ...restart('epoch'), known: null }, anomalyWith()];
  const outcome = weigh(resultWith({ anomalies, bugs }), [known]);
  expect(outcome.findings.map((finding) => [finding.known, finding.reason])).toEqual([
    [undefined, undefined],
    ['BUG-1', 'a known bug'],
    [null, 'a known bug'],
  ]);
  expect(outcome.bugs).toEqual(bugs);
});

it('says what was expected of a run that failed in another way', () => {
  const misspelt = { reason: 'typed from memory', anomalies: ['lost-writes'] };
  expect(weigh(invalid({ type: 'lost-write', message: 'Gone.' }), [misspelt]).remark).toBe(
    'lost-write: Gone. Expected instead: lost-writes.',
  );
});
