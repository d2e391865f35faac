import { expect, test } from 'vitest';
import { programLanes } from '../../results/report/timeline/program-lanes.js';

const lanesOf = (notes) =>
  programLanes({
    end: 20,
    history: { notes: notes.map(([seconds, f, value]) => ({ time: seconds * 1e9, f, value })) },
  });
const session = (seconds, id, state, more) => [seconds, 'program-session', { session: id, copy: 1, state, ...more }];

test('each session of a program has a lane, as has a copy that was struck', () => {
  const lanes = lanesOf([
    ...[1, 2].map((copy) => [0, 'program', { state: 'started', copy }]),
    session(1, '0x2', 'connected', { node: 3, copy: 2 }),
    session(1, '0x1', 'connected', { node: 1 }),
    session(2, '0x1', 'made-ephemeral', { parent: '/lock' }),
    [3, 'program', { state: 'paused', copy: 1 }],
    session(6, '0x1', 'disconnected'),
    session(7, '0x1', 'lost', { owned: ['/lock/n1'] }),
    [9, 'program', { state: 'resumed', copy: 1 }],
  ]);
  expect(lanes.map(({ name, bars }) => [name, ...bars.map(({ from, to, label }) => `${from}-${to} ${label}`)])).toEqual(
    [
      ['copy 1', '3-9 paused'],
      ['copy 1 0x1', '1-6 on node 1', '6-7 not connected', '7-7 lost'],
      ['copy 2 0x2', '1-20 on node 3'],
    ],
  );
});

test('of very many sessions the lost ones are kept, and the rest are counted', () => {
  const many = Array.from({ length: 100 }, (_, at) => session(1, `0x${at}`, 'connected', { node: 1 }));
  const lanes = lanesOf([...many, session(2, '0x99', 'lost', { owned: [] })]);
  expect(lanes.at(-2).name).toBe('program 0x99');
  expect(lanes.at(-1).bars[0].label).toMatch(/^60 more sessions/);
});
