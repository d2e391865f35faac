import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { strangeFileIn } from '../../results/own-files.js';
import { runTest } from '../../runs/run.js';
import { scratchFolder } from '../support/cli.js';

const exec = `exec '${process.execPath}' '${join(import.meta.dirname, 'fixtures/contender.mjs')}'`;

test('each fault on a program strikes its holder, and no other copy', async () => {
  const holder = { aim: 'holder', pick: 0 };
  const faults = [
    [0, 'session-cut', { ...holder, how: 'silent', durationMs: 500 }],
    [1500, 'copy-pause', { ...holder, durationMs: 300 }],
    [3000, 'late-write', { ...holder, durationMs: 1000 }],
    [4500, 'session-expiry', { ...holder, durationMs: 500 }],
    [6500, 'copy-kill', { ...holder, durationMs: 100 }],
    [8000, 'lost-reply', { prefersCreate: false, durationMs: 6000 }],
  ].map(([atMs, nemesis, fault]) => ({ atMs, nemesis, fault }));
  const { folder, result } = await runTest({
    ...{ exec, copies: 2, nodes: 1, workload: 'register', rate: 20, timeLimitMs: 19_000, store: scratchFolder() },
    nemeses: faults.map(({ nemesis }) => nemesis),
    schedule: { faults },
  });
  expect(result).toMatchObject({ verdict: 'valid', doubts: [] });
  const history = await readHistory(folder);
  expect(history.faults.map(({ f, landed }) => [f, landed])).toEqual(faults.map(({ nemesis }) => [nemesis, true]));

  const evidenceOf = (name) => history.faults.find(({ f }) => f === name).evidence;
  const [, ended, deposed] = /^ended session (\w+) of copy (\d), which owned \/theirs\/lock\/n0{10}$/.exec(
    evidenceOf('session-expiry'),
  );
  const sessions = notesOf(history, 'program-session').map(({ value }) => value);
  expect(sessions.find(({ state }) => state === 'lost')).toMatchObject({
    session: ended,
    owned: ['/theirs/lock/n0000000000'],
  });
  const heir = 3 - deposed;
  expect(evidenceOf('copy-kill')).toMatch(RegExp(`of copy ${heir}, which owned /theirs/lock/n0000000001`));

  const starts = (copy) => [
    ...readFileSync(join(folder, `program/copy-${copy}.log`), 'utf8').matchAll(/copy (\d) of 2 for (\d+) s at (\S+)/g),
  ];
  const [[first, again], [other, ...none]] = [starts(heir), starts(deposed)];
  expect([first[1], first[2], again[3], none]).toEqual([`${heir}`, '19', first[3], []]);
  expect(Number(again[2])).toBeLessThan(19);
  expect(other[3]).not.toBe(first[3]);
  expect(strangeFileIn(folder)).toBeUndefined();
});

test('a lock whose holder was never lost is unknown', async () => {
  const load = { nodes: 1, workload: 'register', rate: 20, nemeses: ['none'], timeLimitMs: 3000 };
  const { result } = await runTest({ exec, copies: 2, ...load, store: scratchFolder() });
  expect(result).toMatchObject({
    verdict: 'unknown',
    doubts: [{ cause: expect.stringContaining('has not tested a lock') }],
  });
});
