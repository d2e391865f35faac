import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { abridged } from '../../checkers/judge.js';

import { NotApplicable, Unsupported } from '../../history/input-error.js';
import { standingVerdict } from '../../history/result.js';
import { judgeRun } from '../../runs/check-run.js';
import { knownBugsPackage } from '../../runs/packages/known-bugs.js';
import { runScenario } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { standingOf } from '../../scenarios/support/releases.js';
import { Trace } from '../../scenarios/support/trace.js';
import { weigh } from '../../tools/campaign/expectations.js';
import { changeOf, verdictOfUpgrade, worstChangesFirst } from '../../tools/catalog/comparison.js';
import { tryBug } from '../../tools/catalog/trial.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { rehearseTest } from '../support/runs.js';

/** Stages a bug of the catalog on our own server, with a planted defect that is a model of it. */
async function staged(id, defect) {
  const options = { target: { kind: 'builtin', defect }, runtime: 'simulation', seed: 1, store: scratchFolder() };
  return runScenario(await findScenario(id), options);
}

/** Makes a stored run pass for one of this release. */
function passOff({ folder }, version) {
  const file = join(folder, 'plan.json');
  const plan = JSON.parse(readFileSync(file, 'utf8'));
  const subject = { name: `ZooKeeper ${version}`, version, sha256: {} };
  writeFileSync(file, JSON.stringify({ ...plan, target: { kind: 'release', version }, subject }));
}

describe('a server that gives thousands of findings does not stall their naming', () => {
  test('once one of a kind is news, the others are put to no bug', async () => {
    const { plan, history } = await rehearseTest({
      runtime: 'simulation',
      nemeses: ['none'],
      timeLimitMs: 100,
      seed: 1,
    });
    const ofRelease = { ...plan, target: { kind: 'release', version: '3.9.7' }, subject: { version: '3.9.7' } };
    const explains = vi.spyOn(await findScenario('ZOOKEEPER-1549'), 'explains');
    onTestFinished(() => explains.mockRestore());
    const anomalies = Array.from({ length: 2000 }, () => ({ type: 'protocol-error', message: '', events: [0] }));
    const named = knownBugsPackage(ofRelease).summarize({ anomalies, notes: [] }, history).anomalies;
    expect(named.map(({ known }) => known)).toEqual(anomalies.map(() => null));
    expect(explains).toHaveBeenCalledTimes(1);
  });

  test('a log is searched once for each pattern', () => {
    const logOf = vi.fn(() => '[1.5] INFO Snapshotting: 0x1a to here\n[2.5] INFO Snapshotting: 0x2b to there');
    const trace = new Trace({ calls: [], notes: [], faults: [], operations: [] }, [], logOf);
    expect([trace.snapshotsOf(1, 0, 2e9), trace.snapshotsOf(1, 2e9, 3e9)]).toEqual([['0x1a'], ['0x2b']]);
    expect(logOf).toHaveBeenCalledTimes(1);
  });
});

describe('a finding with the cause of ZOOKEEPER-1496', () => {
  test('is known on a release with the bug, a regression on one with the fix, and news on our server', async () => {
    const run = await staged('ZOOKEEPER-1496', 'revived-session');
    expect(run.result.anomalies).toMatchObject([{ type: 'orphaned-ephemeral', known: null }]);
    const check = (...flags) => zooquake(['check', run.folder, '--allow-known', ...flags]);

    passOff(run, '3.4.3');
    const known = await check();
    expect(known.stdout).toMatch(/^invalid: .*\[known: ZOOKEEPER-1496, fixed in 3.4.4\]/);
    expect(known.exitCode).toBe(0);

    passOff(run, '3.9.7');
    const regression = await check('--json');
    expect(jsonLines(regression.stdout)[0].anomalies).toMatchObject([{ known: null, regressionOf: 'ZOOKEEPER-1496' }]);
    expect(regression.exitCode).toBe(1);

    passOff(run, '3.4.3');
    const file = join(run.folder, 'history.jsonl');
    writeFileSync(file, readFileSync(file, 'utf8').replace(/.*\n$/, ''));
    const cutShort = await check();
    expect(cutShort.stdout).toMatch(/known: ZOOKEEPER-1496[\s\S]*cut short/);
    expect(cutShort.exitCode).toBe(2);
  });

  test('is exported as a ticket', async () => {
    const { folder } = await staged('ZOOKEEPER-1496', 'revived-session');
    const { stdout } = await zooquake(['export', folder, '--as', 'ticket']);
    const headings = ['Release', 'Settings', 'Steps', 'Expected', 'Got', 'Evidence', 'To reproduce'];
    expect(stdout.match(/(?<=^## ).*/gm)).toEqual(headings);
    expect(stdout).toMatch(/syncLimit=100[\s\S]*the session expires before it is committed[\s\S]*SessionExpired/);
    for (const path of [folder, `${homedir()}/`]) expect(stdout).not.toContain(path);
  });
});

test.each([
  ['gap-in-diff', /Node \d lacks transaction 0x\w+.* It was left out of the (DIFF|TRUNC).* from node \d to node \d/],
  ['skipped-truncation', /Node \d alone has transaction 0x\w+.* It should have gone with the TRUNC/],
])(
  '%s has its origin named, and is news on every release although it has the symptoms of known bugs',
  async (defect, origin) => {
    const options = {
      target: { kind: 'builtin', defect },
      workload: 'set',
      nemeses: ['partition', 'kill'],
      rate: 40,
      timeLimitMs: 15_000,
    };
    let run;
    for (let seed = 1; seed < 20 && !run?.result.anomalies.some(({ type }) => type === 'diverged-replica'); seed++) {
      run = await rehearseTest({ ...options, runtime: 'simulation', seed });
    }
    expect(run.result.anomalies.find(({ type }) => type === 'diverged-replica').origin).toMatch(origin);
    for (const version of ['3.4.11', '3.6.2', '3.9.7']) {
      const { anomalies } = judgeRun(
        { ...run.plan, target: { kind: 'release', version }, subject: { name: '', version } },
        run.history,
      );
      expect(anomalies.filter(({ known }) => known)).toEqual([]);
    }
  },
);

test.each([
  [
    'ZOOQUAKE-1',
    { '3.8.4': 'unaffected', '3.8.5': 'affected', '3.9.1': 'unaffected', '3.9.6': 'affected', '3.10.0': 'affected' },
  ],
  ['ZOOQUAKE-3', { '3.8.6': 'affected', '3.9.6': 'affected', '3.9.7': 'fixed' }],
  ['ZOOKEEPER-4466', { '3.5.10': 'unaffected', '3.8.4': 'affected', '3.9.6': 'fixed' }],
  [
    'ZOOKEEPER-4269',
    { '3.4.14': 'affected', '3.5.10': 'fixed', '3.6.2': 'affected', '3.7.0': 'affected', '3.9.0': 'fixed' },
  ],
])('which releases have %s goes line by line', async (id, standings) => {
  const bug = await findScenario(id);
  expect(Object.fromEntries(Object.keys(standings).map((release) => [release, standingOf(bug, release)]))).toEqual(
    standings,
  );
});

test.each([
  ['Getting a diff from the leader 0x40000025f', true],
  ['Getting a diff from the leader 0x40000025f\nSet the current epoch to 4', false],
  ['Getting a diff from the leader 0x30000025f', false],
  ['Getting a snapshot from leader 0x40000025f', false],
])('with no packets, a log that ends in %j shows ZOOQUAKE-1: %s', async (log, expected) => {
  const start = {
    node: 1,
    log: 'The current epoch, 3, is older than the last zxid, 17179869794',
    wasInterrupted: true,
  };
  const trace = { history: { notes: [] }, failedStartOf: () => start, logOf: () => log };
  expect((await findScenario('ZOOQUAKE-1')).explains({}, trace)).toBe(expected);
});

describe('a known bug hides no news', () => {
  const finding = (known) => ({ type: 'lost-write', message: '', events: [], known });
  const resultOf = (...anomalies) => ({
    verdict: 'invalid',
    anomalies,
    notes: [],
    doubts: [],
    operations: { ok: 1, fail: 0, info: 0 },
  });
  const crowded = resultOf(...Array(9).fill(finding('BUG-1')), finding(null));

  test('in an abridged result', () => {
    expect(standingVerdict(abridged(crowded), true)).toBe('invalid');
  });

  test('by lending its name to some findings of a kind that something else causes', async () => {
    const { plan, history } = await rehearseTest({
      runtime: 'simulation',
      nemeses: ['none'],
      timeLimitMs: 100,
      seed: 1,
    });
    const namesOf = (...anomalies) =>
      knownBugsPackage(plan)
        .summarize({ anomalies, notes: [] }, history)
        .anomalies.map(({ known }) => known);
    const [named, traced] = [finding('BUG-1'), { ...finding('BUG-2'), origin: 'A DIFF left it out.' }];
    expect(namesOf(named, traced, finding(null))).toEqual([null, 'BUG-2', null]);
    expect(namesOf(named, { ...finding(null), type: 'acl-violation' })).toEqual(['BUG-1', null]);
  });

  const interrupted = { ...resultOf(finding('BUG-1')), doubts: [{ cause: 'Cut short.' }] };

  test('nor any doubt but that which its own down node brings', () => {
    const unread = { cause: 'Unread.', comesWithDownNode: true };
    const down = resultOf({ ...finding('BUG-1'), type: 'failed-restart' });
    const results = [
      interrupted,
      { ...interrupted, doubts: [unread] },
      { ...down, doubts: [unread, ...interrupted.doubts] },
      { ...down, doubts: [unread] },
    ];
    expect(results.map((result) => standingVerdict(result, true))).toEqual(['unknown', 'unknown', 'unknown', 'valid']);
  });

  test('in a campaign', () => {
    const allowed = [{ reason: '', anomalies: [], known: true, sometimes: true }];
    const outcomeOf = (result) => weigh({ verdict: 'invalid', runs: [{ name: 'run', result }] }, allowed);
    expect(outcomeOf(resultOf(finding('BUG-1')))).toMatchObject({ status: 'expected', remark: 'known: BUG-1' });
    expect(outcomeOf(crowded).status).toBe('finding');
    expect(outcomeOf(interrupted)).toMatchObject({ status: 'unknown', remark: 'Cut short.' });
  });
});

test('a bug that another fix only narrowed is no gain of the release with that fix', async () => {
  const bug = await findScenario('ZOOQUAKE-13');
  expect(['3.8.6', '3.9.7'].map((release) => standingOf(bug, release))).toEqual(['affected', 'affected']);
});

test('an upgrade lists what it gains first, and is invalid for that alone', () => {
  const pairs = [
    ['not applicable', 'not reproduced'],
    ['reproduced', 'not reproduced'],
    ['reproduced', 'inconclusive'],
    ['reproduced', 'reproduced'],
    ['not applicable', 'reproduced'],
  ];
  const comparisons = pairs.map(([before, after]) => ({
    scenario: {},
    change: changeOf({ outcome: before }, { outcome: after }),
  }));
  expect(worstChangesFirst(comparisons).map(({ change }) => change)).toEqual([
    'gained',
    'kept',
    'inconclusive',
    'fixed',
    'absent',
  ]);
  expect([2, 4, 5].map((count) => verdictOfUpgrade(comparisons.slice(0, count)))).toEqual([
    'valid',
    'unknown',
    'invalid',
  ]);
});

test.each([
  [Unsupported, 'gained'],
  [NotApplicable, 'inconclusive'],
])('a bug that shows only after an upgrade, with a run before it refused as %o, is %s', async (Refusal, change) => {
  const before = await tryBug({}, () => Promise.reject(new Refusal('It cannot run.', 'Do without.')), { passes: 1 });
  expect(changeOf(before, { outcome: 'reproduced' })).toBe(change);
});
