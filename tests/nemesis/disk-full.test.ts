import { expect, it } from 'vitest';
import { notesOf } from '../../history/history.js';
import { simulate } from '../support/runs.js';

it.each([1, 2])('a full disk stops our server, which returns with all that it acknowledged (seed %i)', async (seed) => {
  const { history, result } = await simulate({ seed, workload: 'set', nemeses: ['disk-full', 'power-loss'] });
  expect(result).toMatchObject({ verdict: 'valid', anomalies: [] });
  const [first] = history.faults.filter(({ f, landed }) => f === 'disk-full' && landed);
  const during = notesOf(history, 'node').filter(({ index }) => first.invoked < index && index < first.completed);
  const struck = during.filter(({ value }) => value.node === first.nodes[0]).map(({ value }) => value);
  expect(struck).toMatchObject([
    { state: 'exited', log: expect.arrayContaining([expect.stringContaining('ENOSPC')]) },
    { state: 'started' },
  ]);
});

it.each([1, 2])('cutting clients off expires their sessions, and is no finding (seed %i)', async (seed) => {
  const { history, result } = await simulate({ seed, workload: 'register', nemeses: ['client-partition'] });
  expect(result).toMatchObject({ verdict: 'valid', anomalies: [] });
  const [first] = history.faults;
  const isAnsweredDuring = ({ type, invoked, completedAt }) =>
    type === 'ok' && invoked > first.invoked && completedAt < first.completedAt - 1e6;
  expect(history.calls.filter(isAnsweredDuring)).toEqual([]);
  expect(result.availability[0].sessionsLost).toBeGreaterThan(0);
});
