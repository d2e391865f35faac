// Runs that once passed for valid without having earned it, or accused a server that was right.

import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { checkRun } from '../../runs/check-run.js';
import { runScenario, runTest } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { storedRuns } from '../../tools/catalog/staged-runs.js';
import { CLI, jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { simulate, typesOf } from '../support/runs.js';

const SHORT = { runtime: 'simulation', workload: 'register', nemeses: ['none'], timeLimitMs: 1000, seed: 1 };
const FLAGS = ['--runtime', 'simulation', '--workload', 'register', '--nemesis', 'none', '--time-limit', '1s'];

function saved(name, content) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, content);
  return file;
}

/** Our own server, with this script run first in node 2. */
const targetWith = (script) =>
  saved(
    'target.ts',
    `import { probeWithSrvr, timingOf, zooCfg } from 'zooquake';
    export default { subject: { name: 'ours' }, capabilities: ['multi', 'read-zxid'], timing: timingOf, probe: probeWithSrvr,
      launch: (layout) => ({
        files: { 'zoo.cfg': zooCfg(layout, { maxClientCnxns: '0' }), 'data/myid': String(layout.id), 'first.cjs': layout.id === 2 ? ${JSON.stringify(script)} : '' },
        command: process.execPath, args: ['-r', './first.cjs', ${JSON.stringify(CLI)}, 'server', 'zoo.cfg'] }) };`,
  );

/** Does this in the node's first life, once the load's nodes are in its log. */
const underLoad = (deed) => `const fs = require('fs');
  const timer = setInterval(() => {
    if (fs.existsSync('done') || !fs.readdirSync('data').some((name) => /^log/.test(name) && fs.readFileSync('data/' + name).includes('/register/'))) return;
    fs.writeFileSync('done', ''); clearInterval(timer); ${deed} }, 100);`;

const onProcesses = (script, options) =>
  runTest({
    ...SHORT,
    runtime: 'process',
    timeLimitMs: 2000,
    target: { kind: 'file', file: targetWith(script) },
    store: scratchFolder(),
    ...options,
  });

describe('a server that ends by itself', () => {
  test.each([
    ["throw new RangeError('out of luck');", /exit code 255.*RangeError: out of luck/],
    ["process.kill(process.pid, 'SIGSEGV');", /on SIGSEGV/],
  ])('with %s is a finding, though it comes back', async (deed, message) => {
    const { result } = await onProcesses(underLoad(deed));
    expect(result.anomalies).toMatchObject([{ type: 'unexpected-exit', message: expect.stringMatching(message) }]);
  });

  test('is excused by a full disk', async () => {
    const { result, history } = await simulate({ workload: 'register', nemeses: ['disk-full'], timeLimitMs: 6000 });
    expect(history.notes.some(({ value }) => value.state === 'exited')).toBe(true);
    expect(result.verdict).toBe('valid');
  });
});

test('a thread that dies is a note with its first frames; a restart that took SIGKILL says so', async () => {
  const report = String.raw`console.log('Exception in thread "Sync" java.lang.IllegalStateException\n\tat a.b(C.java:1)\nnext');`;
  const { result, folder } = await onProcesses(`setInterval(() => {}, 1000); ${underLoad(report)}`, {
    nemeses: ['restart'],
    schedule: {
      faults: [{ atMs: 1000, nemesis: 'restart', fault: { aim: { at: 'minority', order: [2, 1, 3] }, durationMs: 0 } }],
    },
  });
  expect(result).toMatchObject({
    verdict: 'valid',
    notes: [
      { type: 'uncaught-exception', evidence: { lines: [expect.anything(), expect.stringContaining('C.java:1')] } },
    ],
  });
  expect(readFileSync(join(folder, 'history.jsonl'), 'utf8')).toContain(
    'on SIGKILL, since node 2 did not end on request',
  );
});

describe('a nemesis that misses', () => {
  const landingAt = (lucky) => {
    let turns = 0;
    const strike = async () => ({
      nodes: [],
      heal: async () => ({ landed: ++turns === lucky, evidence: `turn ${turns}` }),
    });
    return { name: 'shy', summary: '', plan: () => ({ durationMs: 60_000 }), strike };
  };

  test('gets another turn', async () => {
    const { result } = await simulate({ ...SHORT, nemeses: [landingAt(3), 'pause'] });
    expect(result).toMatchObject({ verdict: 'valid', tested: expect.stringContaining('nemeses shy, pause;') });
  });

  test('makes the run unknown if it was named, and never lands', async () => {
    const { result } = await simulate({ ...SHORT, nemeses: [landingAt(0), 'pause'] });
    expect(result).toMatchObject({
      verdict: 'unknown',
      tested: expect.stringContaining('nemeses pause (did not land: shy);'),
    });
  });

  test('is only named in the line if it came with all', async () => {
    const { result, plan } = await runTest({ ...SHORT, nemeses: ['all'], timeLimitMs: 6000, store: scratchFolder() });
    expect(result).toMatchObject({ verdict: 'valid', tested: expect.stringContaining('(did not land: ') });
    expect(plan.command).toContain('--nemesis all ');
  });
});

test('a limit on connections is named, and accuses nobody', async () => {
  const run = await simulate({ nemeses: ['none'], timeLimitMs: 3000, settings: { maxClientCnxns: '4' } });
  expect(typesOf(run)).toEqual([]);
  expect(run.result.doubts[0].cause).toContain('maxClientCnxns=4');
});

test.each([
  ['a line removed', (lines) => lines.toSpliced(400, 1)],
  ['a line repeated', (lines) => lines.toSpliced(400, 0, lines[400])],
  ['its first lines removed', (lines) => lines.slice(3)],
])('a stored history with %s is unknown', async (_, damage) => {
  const { folder } = await runTest({ ...SHORT, store: scratchFolder() });
  const file = join(folder, 'history.jsonl');
  writeFileSync(file, damage(readFileSync(file, 'utf8').split('\n')).join('\n'));
  expect(await checkRun(folder)).toMatchObject({
    verdict: 'unknown',
    doubts: [{ cause: expect.stringContaining('damaged') }],
  });
});

describe.skipIf(process.platform !== 'linux')('what cannot be written is an error', () => {
  test('on standard output', async () => {
    const { exitCode, stderr } = await execa(
      'sh',
      ['-c', '"$@" >/dev/full', 'sh', process.execPath, CLI, 'list', '--json'],
      { reject: false },
    );
    expect([exitCode, stderr]).toEqual([254, expect.stringContaining('Cannot write the output')]);
  });

  test('in a store', async () => {
    expect((await zooquake(['test', ...FLAGS, '--store', '/proc/zooquake/store'])).exitCode).toBe(254);
  });
});

describe('a stored run', () => {
  test('is replayed with the configuration that it stored', async () => {
    const config = saved('zoo.cfg', 'tickTime=100\nsnapCount=77\n');
    const store = scratchFolder();
    const { folder } = await runTest({ ...SHORT, config, store });
    rmSync(config);
    const [{ run }] = jsonLines((await zooquake(['test', '--replay', folder, '--store', store, '--json'])).stdout);
    expect(readFileSync(join(run, 'nodes/n1/zoo.cfg'), 'utf8')).toContain('snapCount=77');
  });

  test.each([
    [
      (plan, mark) => ({
        ...plan,
        target: {
          kind: 'file',
          file: saved('t.ts', `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(mark)}, '');`),
        },
      }),
      '--target',
    ],
    [(plan, mark) => ({ ...plan, drive: { ...plan.drive, program: { command: `touch ${mark}` } } }), '--exec'],
    [
      (plan, mark) => ({
        ...plan,
        target: { kind: 'release', version: '3.9.6' },
        jvmArgs: [`-XX:OnError=touch ${mark}`],
      }),
      '--jvm-arg',
    ],
  ])('executes nothing that the command line does not name: %#', async (edit, flag) => {
    const { folder, plan, result } = await runTest({ ...SHORT, store: scratchFolder() });
    const mark = join(scratchFolder(), 'ran');
    writeFileSync(join(folder, 'plan.json'), JSON.stringify({ ...edit(plan, mark), runtime: 'process' }));
    writeFileSync(
      join(folder, 'result.json'),
      JSON.stringify({ ...result, anomalies: [{ type: 'lost-write', message: '' }] }),
    );
    for (const command of [
      ['test', '--replay', folder],
      ['shrink', folder],
    ]) {
      expect(await zooquake(command)).toMatchObject({ exitCode: 254, stderr: expect.stringContaining(flag) });
    }
    expect(existsSync(mark)).toBe(false);
  });

  test('of a scenario that was edited since does not count', async () => {
    const file = saved(
      'own.ts',
      "export default { id: 'X', title: '', anomaly: 'lost-write', affected: {}, run: async (stage) => void (await stage.form()) };",
    );
    const options = { runtime: 'simulation', store: scratchFolder() };
    await runScenario(await findScenario(file), options);
    expect(await storedRuns(await findScenario(file), options)).toHaveLength(1);
    appendFileSync(file, '// edited');
    expect(await storedRuns(await findScenario(file), options)).toEqual([]);
  });
});

test('a finding in a staging that broke has reproduced nothing', async () => {
  const file = saved(
    'broken.ts',
    `export default { id: 'X', title: '', anomaly: 'unexpected-exit', affected: {}, needs: ['disks'], async run(stage) {
    await stage.form();
    stage.run.recorder.note('node', { node: 1, state: 'exited', exit: 1, diskErrors: 0 });
    await stage.step('never', () => Promise.reject(new Error('no')));
  } };`,
  );
  const { exitCode, stdout } = await zooquake([
    'reproduce',
    file,
    '--runtime',
    'simulation',
    '--store',
    scratchFolder(),
  ]);
  expect([exitCode, stdout]).toEqual([2, expect.stringMatching(/unexpected-exit in 0 of 1 runs \(0 valid, 1 invalid/)]);
});
