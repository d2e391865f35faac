import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { describe, expect, it, onTestFinished } from 'vitest';
import { verdictOfNight } from '../../results/campaigns/night.js';
import { signatureOf } from '../../results/signature.js';
import { buildSite } from '../../results/site/index.js';
import { createRunFolder } from '../../results/store.js';
import { useBrowser } from '../support/browser.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';
import { anomalyWith, HOSTILE, planWith } from './scripted-run.js';
import { storeRun, storeShard } from './stores.js';

const lost = (path, node) => ({
  message: `Node ${node} lacks ${path}.`,
  hallmark: `IOException: no ${path} on ${node}`,
});
const titlesIn = (site) =>
  readdirSync(join(site, 'reports'))
    .map((name) => /<title>(.*)</.exec(readFileSync(join(site, 'reports', name), 'utf8'))[1])
    .sort();

/** Three nights, each merged by itself, as a workflow does. The last lacks one of its three shards. */
function threeNights() {
  const site = scratchFolder();
  const bugs = [
    ['BUG-1', '3.4.9', 'expected', lost('/known', 1)],
    ['BUG-1', '3.4.10', 'passed'],
  ];
  const lastNight = [
    ['set', '3.9.6', 'finding', lost('/b/7', 2)],
    ['set', 'ours', 'passed'],
    ['lock', '3.9.6', 'finding', { shard: 2, message: 'Something else happened.' }],
    ['lock', 'ours', 'passed', { shard: 3 }],
    ...bugs,
  ];
  for (const stores of [
    [storeShard('2026-03-01', [['set', '3.9.6', 'passed'], ...bugs])],
    [storeShard('2026-03-02', [['set', '3.9.6', 'finding', lost('/a', 1)], ...bugs])],
    [1, 2].map((index) => storeShard('2026-03-03', lastNight, { index, count: 3 })),
  ]) {
    buildSite(stores, site, { keepNights: 1 });
    for (const store of stores) rmSync(store, { recursive: true });
  }
  return site;
}

/** Serves the site below a prefix, and nothing else. */
async function serve(site, prefix) {
  const server = createServer(({ url }, response) => {
    const file = join(site, decodeURIComponent(url.slice(prefix.length)) || 'index.html');
    if (url.startsWith(prefix) && existsSync(file))
      response.setHeader('content-type', 'text/html').end(readFileSync(file));
    else response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}${prefix}`;
}

describe.skipIf(lacksCommands('chromium'))('the site in a browser', () => {
  const visit = useBrowser();
  const rowsOf = async (page, section) =>
    (await page.locator(`${section} tr:visible`).allInnerTexts()).map((row) =>
      row
        .split('\t')
        .map((cell) => cell.trim().replace(/\s+/g, ' '))
        .join(' | '),
    );

  it('shows the last night, its missing shard, the trend and first sightings', async () => {
    const page = await visit(pathToFileURL(join(threeNights(), 'index.html')));
    expect(await page.locator('header').innerText()).toMatch(
      /Needs attention nightly, 2026-03-03\s+6 runs: 2 failed, 1 missing, 1 failed as expected, 2 passed.*Shard 3 of 3 is missing/s,
    );
    expect(await rowsOf(page, '#workloads')).toEqual([
      'Workload | 3.9.6 | ours',
      'lock | ✗ 1 failed | ∅ 1 missing',
      'set | ✗ 1 failed | ✓ 1 passed',
    ]);
    expect(await rowsOf(page, '#bugs')).toEqual(['Bug | 3.4.9 | 3.4.10', 'BUG-1 | ● | ✓']);
    expect((await rowsOf(page, '#trend')).slice(0, 4)).toEqual([
      'The worst run of | 2026-03-01 | 2026-03-02 | 2026-03-03',
      '3.9.6 | ✓ | ✗ | ✗',
      'known bugs | ● | ● | ●',
      'ours |  |  | ∅',
    ]);
    expect((await rowsOf(page, '#findings')).filter((row) => !row.startsWith('Target'))).toEqual([
      '3.9.6 | 2026-03-03 | 2026-03-03 | 1 | lock',
      '3.9.6 | 2026-03-02 | 2026-03-03 | 2 | set',
    ]);
    expect(await page.locator('#findings .card:has(.badge)').innerText()).toContain('Something else happened.');
  });

  it('works under a prefix: every link leads somewhere, and by keyboard to the right report', async () => {
    const root = await serve(threeNights(), '/some/where/');
    const page = await visit(root);
    const linksOn = () => page.$$eval('a', (all) => all.map((link) => link.href));
    const links = await linksOn();
    await page.getByRole('link', { name: 'See every run' }).press('Enter');
    await page.locator('#runs').waitFor();
    for (const link of new Set([...links, ...(await linksOn())])) {
      expect(await (await fetch(link)).text(), link).toContain(
        link.includes('#') ? `id="${link.split('#')[1]}"` : '<title>',
      );
    }
    // The first runs of both shards have the same name in their stores.
    await page.getByRole('link', { name: 'lock on 3.9.6' }).press('Enter');
    await page.waitForURL(/reports/);
    expect(await page.title()).toBe('2026-03-03 02 lock');
  });

  it('keeps names and messages as text in HTML, JUnit and Markdown', async () => {
    const site = scratchFolder();
    const message = `${HOSTILE} ]]> | *a* [b](c) \`d\` www.example.com \0\x1b\n# e`;
    buildSite([storeShard('2026-03-01', [[HOSTILE, HOSTILE, 'finding', { message }]], { campaign: HOSTILE })], site);
    const page = await visit(pathToFileURL(join(site, 'index.html')));
    expect(await page.locator('img, #injected').count()).toBe(0);
    expect(await page.locator('#workloads tbody th').innerText()).toBe(HOSTILE);

    const parse = (text, type, selector) =>
      page.evaluate(
        ([text, type, selector]) =>
          [...new DOMParser().parseFromString(text, type).querySelectorAll(selector)].map((it) => it.textContent),
        [text, type, selector],
      );
    const junit = readFileSync(join(site, 'junit.xml'), 'utf8');
    expect(await parse(junit, 'text/xml', 'parsererror, failure')).toEqual([
      `lost-write: ${message.replace('\0\x1b', '\ufffd\ufffd')}`,
    ]);
    const summary = marked.parse(readFileSync(join(site, 'summary.md'), 'utf8'));
    expect(await parse(summary, 'text/html', 'td:nth-child(3), td *, h2 *')).toEqual([message.replace('\0\x1b\n', '')]);
  });
});

describe('merging', () => {
  const passing = [['set', 'ours', 'passed']];

  it('keeps of older nights only the reports of failures and first sightings', () => {
    expect(titlesIn(threeNights())).toEqual([
      '2026-03-01 02 BUG-1',
      '2026-03-02 02 set',
      ...['BUG-1', 'BUG-1', 'lock', 'set', 'set'].map((topic) => `2026-03-03 02 ${topic}`),
    ]);
  });

  it('is incomplete until a late shard arrives', () => {
    const site = scratchFolder();
    const jobs = [...passing, ['lock', 'ours', 'passed', { shard: 2 }]];
    const merge = (index) => buildSite([storeShard('2026-03-01', jobs, { index, count: 2 })], site).latest;
    expect([2, 1].flatMap(merge).map(verdictOfNight)).toEqual(['unknown', 'valid']);
  });

  it('does not forget a failure when the night is run again and passes', () => {
    const site = scratchFolder();
    buildSite([storeShard('2026-03-01', [['set', 'ours', 'finding', lost('/a', 1)]])], site);
    const [night] = buildSite([storeShard('2026-03-01', passing, { hour: '09' })], site).latest;
    expect([verdictOfNight(night), night.superseded.length]).toEqual(['valid', 1]);
    expect(titlesIn(site)).toEqual(['2026-03-01 02 set', '2026-03-01 09 set']);
    expect(readFileSync(join(site, 'index.html'), 'utf8')).toContain('Node 1 lacks /a');
  });

  it('keeps apart campaigns whose names differ only in what a file name cannot hold', () => {
    const stores = ['夜', '昼'].map((campaign) => storeShard('2026-03-01', passing, { campaign }));
    expect(buildSite(stores, scratchFolder()).latest).toHaveLength(2);
  });

  it('adds up runs outside campaigns, counts none twice, and says what it left out', () => {
    const [site, first, second] = [scratchFolder(), scratchFolder(), scratchFolder()];
    storeRun(first, { result: { anomalies: [anomalyWith()] } });
    storeRun(second, { plan: { seed: 8 }, result: null });
    createRunFolder(second, planWith({ seed: 9 }));
    writeFileSync(join(storeRun(second, { plan: { seed: 10 } }), 'plan.json'), '{');
    buildSite([first], site);
    buildSite([first], site);
    const { latest, warnings } = buildSite([second], site);
    expect(latest[0].entries.map(({ status }) => status)).toEqual(['finding', 'unknown']);
    expect(warnings).toEqual([expect.stringContaining('Cannot read'), expect.stringContaining('still running')]);
  });

  it("refuses a folder of someone else's, and stores with nothing in them", () => {
    const folder = scratchFolder();
    expect(() => buildSite([folder], scratchFolder())).toThrow('holds no runs');
    writeFileSync(join(folder, 'index.html'), 'mine');
    expect(() => buildSite([storeShard('2026-03-01', passing)], folder)).toThrow("not a site of zooquake's");
    expect(readdirSync(folder)).toEqual(['index.html']);
  });

  it('removes no report when a record of the site is damaged', () => {
    const site = threeNights();
    const before = titlesIn(site);
    writeFileSync(join(site, 'campaigns', readdirSync(join(site, 'campaigns'))[1]), '');
    expect(() => buildSite([storeShard('2026-03-04', passing)], site)).toThrow('Cannot read');
    expect(titlesIn(site)).toEqual(before);
  });

  it.each([
    ['create(/a, "x y") on node 3 was lost.', 'create(/b/c, "") on node 1 was lost. And more.', true],
    ['Node 1 missed 0x1a.', 'Node 22 missed 0xff.', true],
    ['It is gone from nodes 1, 2 and 3.', 'It is gone from node 2.', true],
    ['Node 1 exited.', 'Node 1 hung.', false],
    ['/a had cversion 1.', '/a had data "1".', false],
  ])('%s and %s are alike: %s', (one, other, isAlike) => {
    expect(signatureOf({ errorLine: one }) === signatureOf({ errorLine: other })).toBe(isAlike);
  });
});
