import { expect, test } from 'vitest';
import { InputError, NotApplicable } from '../../history/input-error.js';
import { tryBug } from '../../tools/catalog/trial.js';

const SYMPTOMS = { anomaly: 'failed-restart', alsoShowsAs: ['lost-write'] };

function run(verdict, types, isCarriedThrough = true) {
  const doubts = isCarriedThrough ? [] : [{ cause: 'A step was not reached.' }];
  return { result: { isStaged: isCarriedThrough, verdict, anomalies: types.map((type) => ({ type })), doubts } };
}

const RUNS = {
  valid: run('valid', []),
  bug: run('invalid', ['diverged-replica', 'failed-restart']),
  variant: run('invalid', ['lost-write']),
  other: run('invalid', ['diverged-replica']),
  unstaged: run('unknown', [], false),
  'unstaged-bug': run('invalid', ['failed-restart'], false),
};

test.each([
  ['bug', 'reproduced', 'bug', undefined],
  ['variant', 'reproduced', 'variant', undefined],
  ['valid bug', 'reproduced', 'bug', undefined],
  ['valid valid', 'not reproduced', 'valid', undefined],
  ['valid unstaged valid', 'not reproduced', 'valid', undefined],
  ['other valid valid', 'not reproduced', 'other', 'A run found something else: diverged-replica.'],
  ['unstaged valid unstaged', 'inconclusive', 'unstaged', 'A step was not reached.'],
  ['other other', 'inconclusive', 'other', 'A run found something else: diverged-replica.'],
  ['unstaged-bug unstaged', 'inconclusive', 'unstaged-bug', 'A step was not reached. The run found failed-restart.'],
])('with two passes wanted, the runs "%s" give "%s"', async (names, outcome, evidence, remark) => {
  const runs = names.split(' ').map((name) => RUNS[name]);
  const waiting = [...runs];
  const trial = await tryBug(SYMPTOMS, async () => waiting.shift(), { passes: 2 });
  expect(trial).toEqual({ outcome, runs, evidence: RUNS[evidence], remark });
});

test('earlier runs count', async () => {
  const trial = await tryBug(SYMPTOMS, async () => RUNS.valid, { passes: 3, earlier: [RUNS.valid, RUNS.valid] });
  expect(trial).toMatchObject({ outcome: 'not reproduced', runs: { length: 3 } });
});

test.each([
  [new NotApplicable('It lacks multi.', ''), 'not applicable'],
  [new InputError('Maven could not fetch it.', ''), 'inconclusive'],
])('a run that is refused is no pass: %s', async (error, outcome) => {
  const trial = await tryBug(SYMPTOMS, () => Promise.reject(error), { passes: 1 });
  expect(trial).toMatchObject({ outcome, remark: error.message });
});

test('a crash of ours is not taken for an outcome', async () => {
  await expect(tryBug(SYMPTOMS, () => Promise.reject(new TypeError('ours')), { passes: 1 })).rejects.toThrow('ours');
});

test('an interrupted trial is inconclusive', async () => {
  const options = { passes: 2, earlier: [RUNS.valid], signal: AbortSignal.abort() };
  expect(await tryBug(SYMPTOMS, async () => RUNS.valid, options)).toMatchObject({ outcome: 'inconclusive' });
});
