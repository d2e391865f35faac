// Pages of real runs: their figures against the runs' own logs and histories, and whether anyone can read them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { writeReport } from '../../results/report/index.js';
import { buildSite } from '../../results/site/index.js';
import { useBrowser } from '../support/browser.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { faultsOf, PHONE } from '../support/legibility.js';
import { lacksCommands } from '../support/tools.js';
import { anomalyWith, orphanRun, planWith, STAT } from './scripted-run.js';
import { storeShard } from './stores.js';

const CLIENT = `'${process.execPath}' '${fileURLToPath(new URL('../operators/fixtures/client.mjs', import.meta.url))}'`;
const DARK_PHONE = { viewport: PHONE, colorScheme: 'dark' };

async function makeRun(command, ...more) {
  const { stdout, stderr } = await zooquake([...command.split(' '), ...more, '--store', scratchFolder(), '--json']);
  const [{ report } = expect.unreachable(stderr)] = jsonLines(stdout);
  const read = (...names) => readFileSync(join(dirname(report), ...names), 'utf8');
  const logs = readdirSync(join(dirname(report), 'nodes')).map((name) => [
    name.slice(1),
    read('nodes', name, 'server.log'),
  ]);
  return { report, result: JSON.parse(read('result.json')), events: jsonLines(read('history.jsonl')), logs };
}

describe.skipIf(lacksCommands('chromium'))('pages', { timeout: 400_000 }, () => {
  const visit = useBrowser();
  /** Gives the page with all of it unfolded. */
  const openLegible = async (file, options = { viewport: PHONE }) => {
    const page = await visit(pathToFileURL(file), options);
    expect(await faultsOf(page), file).toEqual([]);
    return page;
  };

  describe.skipIf(lacksCommands('java', 'mvn', 'cc'))('of real releases', () => {
    it('count leaders as the logs do, and the rest as the history does', async () => {
      const command = 'test --zookeeper 3.9.6 --workload set --nemesis kill,partition --time-limit 6s --rate 50';
      const { report, result, events, logs } = await makeRun(command);
      const page = await visit(pathToFileURL(report));
      await page.locator('#range:not(:empty)').waitFor();
      const tiles = (await page.locator('.tiles li').allInnerTexts()).join('\n').replaceAll(',', '');
      const tile = (label) => Number(new RegExp(`(\\d+)\\s+${label}`).exec(tiles)[1]);
      const having = (fits) => events.filter(fits).length;
      const { ok, fail, info } = result.operations;
      const terms = logs.flatMap(([node, log]) =>
        [...log.matchAll(/Have quorum of supporters.*zxid: 0x(\w+)\w{8}/g)].map(
          ([, epoch]) => `node ${node} leads epoch ${Number.parseInt(epoch, 16)}`,
        ),
      );
      const lives = logs.reduce((sum, [, log]) => sum + log.split('Reading configuration from').length - 1, 0);
      expect(terms.length).toBeGreaterThan(1);
      expect(tile('operations succeeded')).toBe(having(({ kind, type }) => kind === 'request' && type === 'ok'));
      expect(tile('faults? landed')).toBe(having(({ kind, type }) => kind === 'fault' && type === 'ok'));
      // A node may be killed before it has logged a line.
      expect(tile('node restarts')).toBeGreaterThanOrEqual(lives - 3);
      expect(await page.locator('.lead').innerText()).toContain((ok + fail + info).toLocaleString('en-US'));

      await page.locator('#in-view summary').press('Enter');
      await page.locator('#in-view tbody tr').first().waitFor();
      const lane = (await page.locator('#in-view tbody').innerText()).match(/(?<=\tquorum\t)node \d leads epoch \d+/g);
      expect([...new Set(lane)].sort()).toEqual(terms.sort());
      expect(tile('leaders elected')).toBe(terms.length);
      await openLegible(report);
    });

    it('show the transaction that a replica missed, and the whole proof on the timeline', async () => {
      const { report, result, events } = await makeRun('reproduce ZOOKEEPER-2355 --zookeeper 3.4.10');
      const page = await openLegible(report, DARK_PHONE);
      const { evidence } = result.anomalies.find(({ type }) => type === 'orphaned-ephemeral');
      const close = events.find(
        ({ f, type, session }) => f === 'close' && type === 'ok' && session === evidence.session,
      );
      const isOdd = ({ f, value }) => f === 'replica' && value.entries.some(({ path }) => path === '/lock');
      const reading = events.find(isOdd);
      expect(await page.locator('.parting .place th').first().innerText()).toBe(
        `They part here.\n${close.zxid}\n1 transaction, not on node ${reading.value.node}`,
      );
      expect(await page.locator('.parting .catch-up').first().innerText()).toContain(
        `DIFF of node ${reading.value.node}`,
      );

      await page.getByRole('link', { name: 'Show on the timeline' }).first().press('Enter');
      const [from, to] = (await page.locator('#range').textContent()).match(/[\d.]+/g).map(Number);
      const times = result.anomalies[0].events.map((index) => events[index].time / 1e9);
      expect(times.filter((time) => time < from || time > to)).toEqual([]);
      expect(to - from).toBeLessThan(events.at(-1).time / 1e9);
    });

    it('quote a failed restart from its error to the end of the log', async () => {
      const { report, logs } = await makeRun('reproduce ZOOQUAKE-1 --zookeeper 3.9.6');
      const page = await openLegible(report);
      const quoted = (await page.locator('#finding-1 pre').first().textContent()).split('\n');
      const [, log] = logs.find(([, text]) => text.includes('Unable to load database'));
      const failure = log.slice(log.lastIndexOf('Unable to load database')).trim().split('\n');
      expect([quoted[0].endsWith(failure[0]), quoted.length]).toEqual([true, failure.length]);
      expect(await page.locator('main').textContent()).not.toContain(`${process.env.HOME}/`);
    });
  });

  it('of seven nodes that lose data can be read, and call each client by its name', async () => {
    const { report, result } = await makeRun(
      'test --runtime simulation --defect minority-commit --nodes 7 --workload list-append --nemesis partition --time-limit 10s --rate 40 --seed 1',
    );
    expect(result.anomalies.map(({ evidence }) => evidence?.kind)).toEqual(
      expect.arrayContaining(['cycle', 'linearization']),
    );
    const page = await openLegible(report);
    expect(await page.locator('main').innerText()).not.toMatch(/process \d/i);
  });

  it("of a user's program and of a history file can be read", async () => {
    const command = 'test --workload register --nemesis none --nodes 1 --rate 20 --time-limit 2s --model register';
    const { report } = await makeRun(command, '--exec', `${CLIENT} wrong`);
    await openLegible(report, DARK_PHONE);
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'history'), readFileSync(join(dirname(report), 'program/history')));
    const [checked] = jsonLines(
      (await zooquake(['check', 'history', '--model', 'register', '--json'], { cwd })).stdout,
    );
    await openLegible(resolve(cwd, checked.report));
  });

  it('of an unknown upgrade with long names, and of seven replicas that differ, can be read', async () => {
    const { script, anomaly, logs } = orphanRun({ path: `/${'long'.repeat(60)}`, client: 'client'.repeat(20) });
    const name = 'upgrade node 3 to a build of ZooKeeper with a very long name';
    script.note(4.5, 'step', { name, outcome: 'not-reached', startedAt: 4e9 });
    const plan = { drive: { ...planWith().drive, upgrade: { name, sha256: { 'a.jar': 'f'.repeat(64) } } } };
    const availability = [{ name, atMs: 4000, nodes: [3], unavailableMs: 1250, sessionsLost: 3 }];
    const doubts = [
      { cause: 'Node 3 did not start.', nextStep: 'Read its log.', log: [`[1.0] ERROR ${'x'.repeat(300)}`] },
    ];
    await openLegible(
      await writeReport(script.save(scratchFolder(), { plan, result: { verdict: 'unknown', doubts, availability } })),
    );

    const replicas = [1, 2, 3, 4, 5, 6, 7].map((node) => ({
      node,
      entry: { path: '/a', data: 'data'.repeat(node * 9), stat: { ...STAT, mzxid: `0x10000000${node}` } },
    }));
    const events = replicas.map(({ node, entry }) => script.note(10, 'replica', { node, round: 2, entries: [entry] }));
    for (const { node } of replicas.slice(1)) {
      script.note(3.1, 'packet', {
        from: 1,
        to: node,
        port: 'quorum',
        packet: 'PROPOSAL',
        fate: 'held',
        zxid: STAT.czxid,
      });
    }
    const differing = anomalyWith({ events, evidence: { kind: 'replicas', differences: [{ path: '/a', replicas }] } });
    const report = await writeReport(
      script.save(scratchFolder(), { result: { anomalies: [anomaly, differing] }, logs }),
    );
    await openLegible(report, DARK_PHONE);
    await openLegible(report, { viewport: { width: 1000, height: 800 } });
  });

  it('of a site can be read, and its grids keep their labels', async () => {
    const bugs = {
      'BUG-1': { title: 'A log is cut', link: `https://example.org/${'x'.repeat(80)}`, remedy: 'fixed in 2' },
    };
    const finding = { message: `Session 0x33bf23d77a50001 lost /${'x'.repeat(90)}.`, hallmark: 'IOException: no' };
    const jobsOf = (day) => [
      ...Array.from({ length: 12 }, (_, at) => [
        'BUG-1',
        `3.9.${at}`,
        at ? 'passed' : 'expected',
        at ? {} : { ...finding, known: 'BUG-1', bugs },
      ]),
      ['hunt', `target ${day % 3}`, day % 2 ? 'finding' : 'passed', day % 2 ? { ...finding, known: null } : {}],
      ['set', 'ours', 'unknown', { command: `zooquake test --exec ${'x'.repeat(90)}` }],
      ['lock', 'ours', 'passed', { shard: 2 }],
    ];
    const stores = Array.from({ length: 16 }, (_, at) =>
      storeShard(`2026-03-${10 + at}`, jobsOf(10 + at), { count: 2 }),
    );
    const site = scratchFolder();
    buildSite([...stores, storeShard('2026-03-01', jobsOf(1), { campaign: 'weekly', count: 2 })], site);
    await openLegible(join(site, 'index.html'), DARK_PHONE);
    await openLegible(join(site, 'archive-nightly.html'));
    const night = await openLegible(join(site, 'nights/2026-03-25_nightly.html'));
    await night.locator('#runs a').first().focus();
    for (let presses = 0; presses < 3 && !(await night.locator('.command:focus').count()); presses++)
      await night.keyboard.press('Tab');
    expect(await night.locator('.command:focus').innerText()).toContain('hunt on');

    const front = await openLegible(join(site, 'campaign-nightly.html'));
    const leftOf = async (selector) => (await front.locator(selector).first().boundingBox()).x;
    expect(await leftOf('#trend th:text("2026-03-25")')).toBeLessThan(PHONE.width / 2);
    const scrolled = await front.locator('#trend .matrix').evaluate((matrix) => {
      matrix.scrollLeft = 1000;
      return matrix.scrollLeft;
    });
    expect([scrolled > 100, (await leftOf('#trend tbody th')) >= 0]).toEqual([true, true]);
  });
});
