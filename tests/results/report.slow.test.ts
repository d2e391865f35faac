import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { writeReport } from '../../results/report/index.js';
import { renderFindingsPage } from '../../results/report/views/page.js';
import { useBrowser } from '../support/browser.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';
import { anomalyWith, HOSTILE, orphanRun, planWith, resultWith, Script, STAT } from './scripted-run.js';

const witness = (process, label, invoked, completed, outcome = 'ok') => ({
  process,
  label,
  outcome,
  invoked,
  completed,
});

describe.skipIf(lacksCommands('chromium'))('a report in a browser', () => {
  const visit = useBrowser();
  const open = async (script, parts, options) => {
    const page = await visit(pathToFileURL(await writeReport(script.save(scratchFolder(), parts))), options);
    await page.locator('#range:not(:empty)').waitFor();
    return page;
  };
  const openOrphan = (options) => {
    const { script, anomaly, logs } = orphanRun();
    return open(script, { result: { anomalies: [anomaly] }, logs }, options);
  };
  const openFindings = (...anomalies) => {
    const file = join(scratchFolder(), 'findings.html');
    writeFileSync(file, renderFindingsPage(resultWith({ anomalies })));
    return visit(pathToFileURL(file));
  };
  const rowsInView = async (page) => {
    await page.locator('#in-view summary').press('Enter');
    await page.locator('#in-view tbody tr').first().waitFor();
    return page.locator('#in-view tbody tr').allInnerTexts();
  };

  it('gives the verdict, the finding, its guarantee and the command on the first screen', async () => {
    const page = await openOrphan();
    for (const text of ['Invalid', '/lock outlived', 'goes with its session', 'zooquake test --zookeeper 3.9.6']) {
      const box = await page.getByText(text).first().boundingBox();
      expect(box.y + box.height).toBeLessThan(400);
    }
  });

  it("leads from a finding to the session's life, the packets and the log", async () => {
    const page = await openOrphan();
    await page.getByRole('link', { name: 'See the proof' }).click();
    const evidence = page.locator('#finding-1');
    expect(Math.abs((await evidence.boundingBox()).y)).toBeLessThan(100);

    for (const name of ['The packets', "The servers' logs"]) await evidence.getByText(name).press('Enter');
    const [life, log] = await evidence.locator('tbody').allInnerTexts();
    expect(life.split('\n').map((row) => row.split('\t').slice(0, 3).join(' | '))).toEqual([
      '2.000 s | namenode | open a session on node 1',
      '▶ 3.000 s | namenode | create ephemeral /lock on node 1',
      '3.600 s | namenode | the server ends the connection',
      '5.000 s | fault | kill of node 3',
      '5.000 s | node 3 | killed',
      '5.400 s | node 2 | says that it leads',
      '6.000 s | node 3 | started',
      '6.500 s | node 1 | clock 60 s behind',
      '7.000 s | fault | pause',
      '9.900 s | node 3 | expires the session, as its log says',
      '▶ 10.000 s | node 1 | its whole tree is read: 1 znode; with /lock',
    ]);
    expect(await evidence.locator('.message.held.concerned .label').textContent()).toBe(
      'node 1 to node 3: ‖ held ACK 0x100000004',
    );
    expect(await evidence.locator('.message.cut:not(.concerned)').textContent()).toContain('✗ cut COMMIT');
    expect(log.split('\n').filter((row) => row.startsWith('▶'))).toEqual(['▶ 9.900 s\tnode 3\tExpiring session 0xa1']);
    expect(log).toContain('3.000 s\tnode 3\tINFO chatter');
    expect(log).toContain('6.100 s\tnode 3\tINFO Reading snapshot nodes/n3/data/snapshot.1');
    expect(log).not.toContain('Accepted socket');
  });

  it('zooms every panel by keyboard, by dragging and to a finding', async () => {
    const page = await openOrphan();
    const range = () => page.locator('#range').textContent();
    const pictures = () => page.$$eval('#panels .u-wrap canvas', (all) => all.map((canvas) => canvas.toDataURL()));
    const whole = await pictures();
    expect(whole).toHaveLength(4);

    await page.getByRole('button', { name: 'Zoom in' }).press('Enter');
    expect(await range()).toBe('2.500 s to 7.500 s');
    for (const [at, picture] of (await pictures()).entries()) expect(picture).not.toBe(whole[at]);
    await page.keyboard.press('ArrowLeft');
    expect(await range()).toBe('1.250 s to 6.250 s');
    await page.keyboard.press('Home');
    expect(await range()).toBe('0.000 s to 10.000 s');

    const plot = page.locator('.u-over').nth(1);
    const { width } = await plot.boundingBox();
    await plot.dragTo(plot, {
      sourcePosition: { x: width / 2, y: 9 },
      targetPosition: { x: width * 0.8, y: 9 },
      steps: 3,
    });
    expect((await range()).match(/[\d.]+/g).map(Math.round)).toEqual([5, 8]);

    await page.getByRole('link', { name: 'Show on the timeline' }).click();
    expect(await range()).toBe('0.000 s to 10.000 s');
  });

  it('describes the bar under the pointer, and opens the evidence of one that proves a finding', async () => {
    const page = await openOrphan();
    const clients = page.locator('.u-over').last();
    const position = { x: (await clients.boundingBox()).width * 0.33, y: 9 };
    await clients.hover({ position });
    expect(await clients.locator('.tip').textContent()).toBe(
      'create ephemeral /lock on node 1\nConnectionLoss: it may have taken effect\nnamenode, at 3.000 s for 600 ms',
    );
    await clients.click({ position });
    expect(page.url()).toMatch(/#finding-1$/);
  });

  it("gives each node's states and clock as text too", async () => {
    const rows = (await rowsInView(await openOrphan())).map((row) => row.trim().replaceAll('\t', ' | '));
    expect(rows.filter((row) => /\| node (3|1 clock) \|/.test(row))).toEqual([
      '0.100 s | 0.500 s | node 3 | not serving',
      '0.500 s | 5.000 s | node 3 | leader',
      '5.000 s | 6.000 s | node 3 | killed',
      '6.000 s | 6.400 s | node 3 | not serving',
      '6.400 s | 10.000 s | node 3 | follower',
      '6.500 s | 10.000 s | node 1 clock | 60 s behind',
    ]);
  });

  it('follows the colour scheme, also while it is open', async () => {
    const page = await openOrphan({ colorScheme: 'dark' });
    const look = () =>
      page.evaluate(() => [
        getComputedStyle(document.body).backgroundColor,
        document.querySelector('.u-wrap canvas').toDataURL(),
      ]);
    const [darkPage, darkCanvas] = await look();
    await page.emulateMedia({ colorScheme: 'light' });
    await expect.poll(async () => (await look())[1] === darkCanvas).toBe(false);
    expect([darkPage, (await look())[0]]).toEqual(['rgb(18, 21, 27)', 'rgb(255, 255, 255)']);
  });

  it('says what a valid run exercised', async () => {
    const checkers = [{ name: 'order', verdict: 'valid', figures: { replies: 10_000, checkedExactly: 9999 } }];
    const page = await open(orphanRun().script, { result: { checkers } });
    expect((await page.locator('.tiles li').allInnerTexts()).map((tile) => tile.replace(/\s+/g, ' '))).toEqual([
      '10 operations succeeded 2 failed, 1 of unknown outcome',
      '1 fault landed kill 1 of 1, pause 0 of 1',
      '2 leaders seen by asking the nodes, which can miss an election',
      '1 node restart',
      '1 follower catch-up 1 by SNAP',
      '2 sessions opened 0 resumes, 0 seen to expire',
      '99.9% of replies checked exactly 9,999 of 10,000, against the replayed tree',
    ]);
  });

  it("shows an upgrade's releases and steps, the members, and what each restart cost", async () => {
    const { script, anomaly } = orphanRun();
    script.note(0.1, 'node', { node: 4, state: 'started', release: 'ZooKeeper 3.8.6' });
    script.note(4, 'node', { node: 4, state: 'started', release: 'ZooKeeper 3.9.6' });
    script.note(4.5, 'step', { name: 'upgrade node 4', outcome: 'done', startedAt: 4e9 });
    script.note(8, 'members', { voters: [1, 2, 3], observers: [4] });
    const drive = { ...planWith().drive, upgrade: { name: 'ZooKeeper 3.9.6', sha256: {} } };
    const availability = [{ name: 'upgrade node 4', atMs: 4000, nodes: [4], unavailableMs: 1250, sessionsLost: 3 }];
    const result = {
      anomalies: [{ ...anomaly, step: 'upgrade node 4' }],
      availability,
      gains: { bugs: [{ id: 'BUG-1', title: 'A write is lost' }], command: 'zooquake reproduce all' },
    };
    const page = await open(script, { plan: { drive }, result });
    expect(await page.locator('.cards').innerText()).toContain('Seen at the step: upgrade node 4');
    expect(await page.locator('#gains').textContent()).toMatch(/BUG-1: A write is lost\..*zooquake reproduce all/);
    expect(await page.locator('#upgrade tbody').innerText()).toContain('✓ 1. upgrade node 4');
    expect(await page.locator('#availability tbody').innerText()).toBe('4.000 s\tupgrade node 4\tnode 4\t3\t1.25 s');
    expect((await rowsInView(page)).filter((row) => /release|members/.test(row)).map((row) => row.trim())).toEqual([
      '0.100 s\t4.000 s\tnode 4 release\tZooKeeper 3.8.6',
      '4.000 s\t10.000 s\tnode 4 release\tZooKeeper 3.9.6',
      '8.000 s\t10.000 s\tmembers\tvoters 1, 2, 3; observers 4',
    ]);
  });

  it('explains a run that never began, and the step that a scenario did not reach', async () => {
    const script = new Script();
    script.note(4, 'step', { name: 'hold the ACKs', outcome: 'not-reached', startedAt: 1e9 });
    const drive = {
      kind: 'scenario',
      id: 'BUG-1',
      title: 'A bug',
      account: 'Its cause.',
      expectedAnomaly: 'lost-write',
    };
    const doubts = [{ cause: 'Node 2 did not start.', nextStep: 'Read its log.', log: ['Address in use'] }];
    const page = await open(script, { plan: { drive }, result: { verdict: 'unknown', doubts } });
    const text = await page.locator('main').innerText();
    for (const part of ['This is not a pass', 'Read its log.', 'Address in use', 'Its cause.'])
      expect(text).toContain(part);
    expect(text).toContain('1.000 s\t3 s\t✗ 1. hold the ACKs (not reached)');
  });

  it('keeps paths, data, names and log lines as text', async () => {
    const { script, anomaly, logs } = orphanRun({ path: HOSTILE, client: HOSTILE, logLine: `0xa1 ${HOSTILE}` });
    const replicas = [{ node: 1, entry: { path: HOSTILE, data: HOSTILE, stat: STAT } }];
    const evidence = { kind: 'replicas', differences: [{ path: HOSTILE, replicas }] };
    const drive = {
      kind: 'scenario',
      id: HOSTILE,
      title: HOSTILE,
      link: 'javascript:alert(1)',
      expectedAnomaly: HOSTILE,
    };
    const result = { tested: HOSTILE, anomalies: [anomaly, anomalyWith({ type: HOSTILE, evidence })] };
    const page = await open(script, { plan: { drive, command: HOSTILE }, result, logs });
    expect((await rowsInView(page)).join()).toContain(`${HOSTILE}\tcreate ephemeral ${HOSTILE}`);
    expect(await page.locator('img, #injected, a[href^="javascript"]').count()).toBe(0);
    expect(await page.title()).toBe(`Invalid: ${HOSTILE}`);
    expect(await page.locator('.command').textContent()).toBe(HOSTILE);
    expect(await page.locator('#finding-1 .logs').textContent()).toContain(HOSTILE);
  });

  it('says of each finding whether it is known, a regression or new, and puts the news first', async () => {
    const bugs = {
      'BUG-1': { title: 'A log is cut', link: 'https://example.org/1', remedy: 'fixed in 3.9.7' },
      'BUG-2': { title: HOSTILE, link: 'javascript:alert(1)', remedy: 'set snapCount=10' },
    };
    const anomalies = [
      anomalyWith({ known: 'BUG-1', total: 9 }),
      anomalyWith({ known: null, origin: 'A DIFF left out 0x5.' }),
      anomalyWith({ known: null, regressionOf: 'BUG-2' }),
    ];
    const page = await open(new Script(), { result: { anomalies, bugs } });
    expect(await page.locator('.standing').allInnerTexts()).toEqual([
      '★ new No bug in the catalog is known to have caused it.',
      `↺ regression of BUG-2 This target should have the fix, and still shows the cause of this bug: ${HOSTILE}. Set snapCount=10.`,
      '● known: BUG-1 A log is cut. Fixed in 3.9.7.',
    ]);
    expect(await page.$$eval('.standing a', (all) => all.map(({ href }) => href))).toEqual(['https://example.org/1']);
    const cards = await page.locator('.cards article').allInnerTexts();
    expect(cards[0]).toContain('The cause: A DIFF left out 0x5.');
    // Nothing says that the six which the result did not keep are known too.
    expect(cards[2]).toContain('6 more of this type were only counted');
    expect(await page.locator('.lead').innerText()).toContain('9 findings');
  });

  it('shows a fault that did not land as such, in the costs and among any number of operations', async () => {
    const script = new Script();
    for (let at = 0; at < 400; at++) script.call(1 + at / 1000, 1.5, 'sync', { path: '/' });
    const event = script.fault(
      5,
      6,
      'partition',
      {},
      { type: 'fail', nodes: [1, 2, 3], evidence: 'no link was in use' },
    );
    const availability = [
      { name: 'partition', event, atMs: 5000, nodes: [1, 2, 3], unavailableMs: 0, sessionsLost: 0 },
    ];
    const page = await open(script, { result: { availability } });
    expect((await page.locator('#availability tbody').innerText()).split(/\s+/).join(' ').trim()).toBe(
      '5.000 s partition did not land no link was in use',
    );
    expect((await rowsInView(page)).at(-1)).toContain('faults\tpartition that did not land');
  });

  it('opens a log at its error, with the whole exception and no home path', async () => {
    const { script, anomaly } = orphanRun();
    const frames = Array.from({ length: 12 }, (_, at) => `[4.000] \tat Sync.frame${at}(Sync.java:1)`);
    const log = [
      '[1.000] ERROR An old trouble',
      '[3.900] INFO user.home=/home/alice',
      '[4.000] ERROR Severe unrecoverable error',
      '[4.000] java.io.IOException: /Users/bob/zk/log.1 is full',
      ...frames,
      '[4.000] Caused by: java.lang.Error: deep',
    ];
    const evidence = { kind: 'log', node: 3, lines: log.slice(0, 8) };
    const plan = { command: 'zooquake test --config /home/alice/zoo.cfg', jvmArgs: ['-Dx=/root/y'] };
    const page = await open(script, { plan, result: { anomalies: [{ ...anomaly, evidence }] }, logs: { 3: log } });
    const quoted = (await page.locator('#finding-1 pre').first().innerText()).split('\n');
    expect([...quoted.slice(0, 2), quoted.at(-1), quoted.length]).toEqual([
      '[4.000] ERROR Severe unrecoverable error',
      'java.io.IOException: ~/zk/log.1 is full',
      'Caused by: java.lang.Error: deep',
      15,
    ]);
    expect(await page.locator('.logs code').last().textContent()).toMatch(/Severe.*\n.*is full\nCaused by: /);
    expect(await page.locator('main').textContent()).not.toMatch(/alice|bob|\/root/);
  });

  it('has one name for a client, and says what a quiet point is', async () => {
    const script = new Script();
    script.connect(1.1, 'worker-8', { process: 87, session: '0xa1' });
    const read = script.call(2, 2.1, 'sync', { path: '/' }, { process: 87 });
    script.connect(3, 'reader-1', { process: 5, session: '0xb2' });
    script.call(3.4, 3.5, 'close', {}, { process: 5, session: '0xb2' });
    const evidence = { kind: 'operations', operations: [witness('87', 'read 1', 10, 11)] };
    const anomalies = [anomalyWith({ message: 'Process 87 read 1.', events: [read], evidence })];
    const page = await open(script, { result: { anomalies } });
    expect(await page.locator('#finding-1').innerText()).toMatch(/^worker-8 read 1.*worker-8; succeeded/s);
    expect(await page.locator('main').innerText()).not.toMatch(/process 87/i);
    expect(await page.locator('#timeline').innerText()).toContain('A grey band is a quiet point.');
    expect((await rowsInView(page)).join()).toContain('3.000 s\t3.500 s\tquiet points');
  });

  it('shows what each copy of a program believed, in words and on the timeline', async () => {
    const script = new Script();
    const holds = [{ path: '/election', kind: 'leader' }];
    const events = [1, 2].map((copy) => {
      script.note(1.5, 'program', { copy, state: 'started' });
      script.note(2, 'program-session', { copy, session: `0xa${copy}`, state: 'connected', node: 1, timeoutMs: 900 });
      return script.note(2 + copy, 'contender', { copy, session: `0xa${copy}`, holds, wants: holds });
    });
    script.note(3.5, 'program-session', { copy: 1, session: '0xa1', state: 'lost', owned: ['/election/a'] });
    script.note(5, 'program', { copy: 1, state: 'killed' });
    const page = await open(script, { result: { anomalies: [anomalyWith({ events })] } });
    const story = await page.locator('.story').innerText();
    expect(story).toContain('copy 1\tloses session 0xa1, and with it /election/a');
    expect(story).toContain('copy 2\tbelieves that it holds the lead of /election; is connected on session 0xa2');
    expect((await rowsInView(page)).join()).toContain('3.000 s\t5.000 s\tcopy 1 holds\tthe lead of /election');
  });

  it('marks the replica that differs, and only the fields that do', async () => {
    const entry = (data, version) => ({ path: '/a', data, stat: { ...STAT, version } });
    const views = (...entries) => entries.map((entry, at) => ({ node: at + 1, entry }));
    const differences = [
      { path: '/a', replicas: views(entry('new', 2), entry('old', 1), entry('new', 2)) },
      { path: '/b', replicas: views(null, entry('', 0), entry('', 0)) },
    ];
    const page = await openFindings(
      anomalyWith({ paths: Array(227).fill('/a'), evidence: { kind: 'replicas', differences } }),
    );
    expect(await page.locator('.replicas').innerText()).toContain('Left out: 225 more znodes');
    expect(await page.locator('td.odd').allInnerTexts()).toEqual(['≠ data "old"\nversion 1', '≠ absent']);
  });

  it('draws operations so that those that overlap in the history overlap on the page', async () => {
    const evidence = {
      kind: 'linearization',
      unplaceable: witness('2', 'read 1', 900, 901),
      pinning: [witness('0', 'write 1', 0, 1), witness('1', 'write 2', 2, 5), witness('3', 'write 3', 3, 4, 'info')],
      possibleStates: ['2', '3'],
    };
    const page = await openFindings(anomalyWith({ evidence }));
    const [one, two, three, read] = await page.$$eval('.extent', (all) =>
      all.map((bar) => bar.getBoundingClientRect().toJSON()),
    );
    expect([
      one.right < two.left + 1,
      three.left < two.right - 1,
      two.right < read.left + 1,
      three.right > read.right,
    ]).toEqual([true, true, true, true]);
    expect(await page.locator('.culprit').innerText()).toContain('Cannot be placed: read 1');
    expect(await page.locator('#finding-1').innerText()).toContain('could only have been 2 or 3');
  });

  it('draws a cycle under the names that its sentences use', async () => {
    const edges = [
      { from: witness('0', 'T4: r x []', 4, 7), dependency: 'rw', sentence: 'T4 missed T5.' },
      { from: witness('1', 'T5: append x 1', 5, 6), dependency: 'wr', sentence: 'T4 saw T5.' },
    ];
    const page = await openFindings(anomalyWith({ type: 'G-single', evidence: { kind: 'cycle', edges } }));
    expect(await page.locator('.ring text').allTextContents()).toEqual(['rw', 'T4', 'wr', 'T5']);
    expect(await page.locator('.cycle li').first().innerText()).toMatch(
      /T4 r x \[\].*read-write \(rw\)\. T4 missed T5\./s,
    );
  });

  it('shows a rare finding behind a thousand of one type, and opens a folded one from its link', async () => {
    const page = await openFindings(...Array(1000).fill(anomalyWith()), anomalyWith({ type: 'rare' }));
    expect(await page.locator('.cards h2').allInnerTexts()).toEqual([
      'Finding 1: lost-write and 999 more like it',
      'Finding 2: rare',
    ]);
    expect(await page.locator('#finding-1b').isVisible()).toBe(false);
    await page.getByRole('link', { name: 'Finding 1b' }).click();
    expect(await page.locator('#finding-1b').isVisible()).toBe(true);
  });

  it('counts the findings that the result did not keep', async () => {
    const page = await openFindings(anomalyWith({ total: 316 }), anomalyWith(), anomalyWith({ type: 'rare' }));
    expect(await page.locator('.lead').innerText()).toBe('A guarantee was broken: 317 findings in 13 operations.');
    expect(await page.locator('.cards h2').first().innerText()).toBe('Finding 1: lost-write and 315 more like it');
  });
});

it('gives the same report from a copy of the folder, with no path of its own in it', async () => {
  const { script, anomaly, logs } = orphanRun();
  const folders = [1, 2].map(() => script.save(scratchFolder(), { result: { anomalies: [anomaly] }, logs }));
  const [first, second] = await Promise.all(folders.map((folder) => writeReport(folder)));
  expect(readFileSync(first, 'utf8')).toBe(readFileSync(second, 'utf8'));
});
