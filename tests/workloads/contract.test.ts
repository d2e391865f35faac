import { expect, test } from 'vitest';
import { judgeRun } from '../../runs/check-run.js';
import { CONTRACT } from '../../systems/zookeeper/history/contract.js';
import { rehearseTest } from '../support/runs.js';
import { expectValid, simulate } from './support.js';

const run = await simulate({ workload: 'contract', rate: 20 });

const messagesWith = (changes) =>
  judgeRun(run.plan, { ...run.history, ...changes }).anomalies.map(({ message }) => message);
const answering = (clause, answer) =>
  run.history.operations.map((call) => (call.f === clause ? { ...call, value: { ...call.value, answer } } : call));

test('our server gives the answer to every question but that for a list of members, which it does not keep', () => {
  expectValid(run.result);
  const answered = new Set(run.history.operations.flatMap(({ f, type }) => (type === 'ok' ? f : [])));
  expect(Object.keys(CONTRACT).filter((clause) => !answered.has(clause))).toEqual(['config-data']);
});

test('it is valid under faults too', async () => {
  expectValid((await simulate({ workload: 'contract', rate: 20, nemeses: ['partition', 'kill', 'clock'] })).result);
});

test('another answer is a finding, which gives the question and both answers', () => {
  expect(messagesWith({ operations: answering('config-acl', 'world:anyone:31; BadVersion') })).toContainEqual(
    expect.stringMatching(
      /ACL of \/zookeeper\/config.* gave "world:anyone:31; BadVersion", .* "world:anyone:1; NoAuth"/,
    ),
  );
});

test('a container that is never removed is found', async () => {
  const settings = { 'znode.container.checkIntervalMs': '600000' };
  const hidden = (target) => ({
    ...target,
    launch: (layout) => target.launch({ ...layout, settings: { ...layout.settings, ...settings } }),
  });
  const test = { runtime: 'simulation', seed: 1, workload: 'contract', nemeses: ['none'], rate: 20, timeLimitMs: 8000 };
  const { result } = await rehearseTest(test, hidden);
  expect(result.anomalies[0].message).toMatch(/gave "emptied, lapsed, lasting/);
});

test('a setting that changes the answers makes the run unknown', async () => {
  const { result } = await simulate({
    workload: 'contract',
    settings: { 'znode.container.checkIntervalMs': '600000' },
  });
  expect(result).toMatchObject({ verdict: 'unknown', anomalies: [] });
  expect(result.doubts[0].cause).toContain('usual-contract');
});
