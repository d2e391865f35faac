import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { marked } from 'marked';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { verdictOfAllAttempts, verdictOfNight } from '../../results/campaigns/night.js';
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
    .map((name) => /<title>(.*?)</.exec(readFileSync(join(site, 'reports', name), 'utf8'))[1])
    .sort();

/** Each night is a list of jobs, from the first of March on. */
function siteOf(...nights) {
  const site = scratchFolder();
  buildSite(
    nights.map((jobs, at) => storeShard(`2026-03-0${at + 1}`, jobs)),
    site,
  );
  return site;
}

const TODAY = new Date('2026-03-03T09:00:00Z');
beforeEach(() => vi.setSystemTime(TODAY));
afterEach(() => vi.useRealTimers());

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
  const open = (site, name = 'index.html', now = TODAY) => visit(pathToFileURL(join(site, name)), { now });
  const cardsOf = (page, part) => page.locator(`${part} article h3`).allTextContents();
  const rowsOf = async (page, section) =>
    (await page.locator(`${section} tr:visible`).allInnerTexts()).map((row) =>
      row
        .split('\t')
        .map((cell) => cell.trim().replace(/\s+/g, ' '))
        .join(' | '),
    );

  it('shows the last night, its missing shard, the trend and first sightings', async () => {
    const page = await open(threeNights());
    expect(await page.locator('header').innerText()).toMatch(
      /Needs attention nightly, 2026-03-03\s+2 new, 1 unresolved.\s+6 runs: 2 failed, 1 missing, 1 failed as expected, 2 passed.*Shard 3 of 3 is missing/s,
    );
    expect(await rowsOf(page, '#workloads')).toEqual([
      'Workload | 3.9.6 | ours',
      'lock | ✗ 1 failed | ∅ 1 missing',
      'set | ✗ 1 failed | ✓ 1 passed',
    ]);
    expect(await rowsOf(page, '#bugs')).toEqual(['Bug | 3.4.9 | 3.4.10', 'BUG-1 | ● | ✓']);
    expect((await rowsOf(page, '#trend')).slice(0, 4)).toEqual([
      'The worst run of | 2026-03-03 | 2026-03-02 | 2026-03-01',
      '3.9.6 | ✗ | ✗ | ✓',
      'known bugs | ● | ● | ●',
      'ours | ∅ |  | ',
    ]);
    expect(await page.locator('#new .card').first().innerText()).toContain('Something else happened.');
    expect(await page.locator('#known .card').isVisible()).toBe(false);

    await page.getByRole('link', { name: 'First seen 2026-03-02' }).press('Enter');
    await page.waitForURL(/archive/);
    expect((await rowsOf(page, ':target')).at(-1)).toBe('3.9.6 | 2026-03-02 | 2026-03-03 | 2 | set');
  });

  it('puts the one new finding on the first screen, before any number of old ones', async () => {
    const old = [...'abcdefgh'].map((name) => [name, '3.9.6', 'finding', { message: 'Old.', hallmark: name }]);
    const page = await open(siteOf(old, [...old, ['z', '3.9.6', 'finding', { message: 'Fresh.' }]]));
    expect(await page.locator('.lead').innerText()).toMatch(/^1 new, 8 unresolved\./);
    expect((await page.getByText('Fresh.').boundingBox()).y).toBeLessThan(300);
  });

  it('keeps one identity for a finding when it spreads, and when it comes to be expected', async () => {
    const seen = (target, status) => ['set', target, status, { ...lost('/a', 1), remark: 'Ticket 7 has it' }];
    const site = siteOf(
      [seen('old', 'finding'), ['set', 'next', 'passed']],
      [seen('old', 'expected'), ['set', 'next', 'passed']],
      [seen('old', 'expected'), seen('next', 'expected')],
    );
    const page = await open(site);
    expect(await cardsOf(page, '#new')).toEqual(['● new on this target lost-write on next']);
    await page.getByRole('link', { name: 'Night before' }).press('Enter');
    await page.waitForURL(/03-02/);
    expect(await page.locator('.lead').innerText()).toMatch(/^Nothing is new\.$/);
    expect(await page.locator('#workloads tbody').innerText()).toContain('1 failed as expected');

    await page.getByRole('link', { name: 'set on old' }).last().press('Enter');
    await page.waitForURL(/reports/);
    expect(await page.locator('#site p').innerText()).toContain(
      'The campaign expects lost-write here: Ticket 7 has it.',
    );
    expect(await page.locator('#site a[rel]').allInnerTexts()).toEqual([
      '← Night before, 2026-03-01',
      'Night after, 2026-03-03 →',
    ]);
    await page.getByRole('link', { name: 'All nights' }).press('Enter');
    await page.waitForURL(/archive/);
    expect((await rowsOf(page, '#findings')).slice(1)).toEqual([
      'old | 2026-03-01 | 2026-03-03 | 3 | set',
      'next | 2026-03-03 | 2026-03-03 | 1 | set',
    ]);
  });

  it('links a known finding to its bug and its fix, in pages, JUnit and Markdown', async () => {
    const bugs = { 'BUG-9': { title: 'A log is cut', link: 'https://example.org/9', remedy: 'fixed in 3.9.7' } };
    const site = siteOf([
      ['set', '3.9.6', 'finding', { message: 'Gone.', known: 'BUG-9', bugs }],
      ['set', '3.9.7', 'finding', { message: 'Gone.', known: null, regressionOf: 'BUG-9', bugs }],
      ['lock', '3.9.6', 'finding', { message: 'Gone.', known: null }],
    ]);
    const page = await open(site);
    expect(await page.locator('.standing .badge').allInnerTexts()).toEqual([
      '● known: BUG-9',
      '↺ regression of BUG-9',
      '★ new',
    ]);
    expect(await page.locator('.standing').first().innerText()).toContain('Fixed in 3.9.7.');
    expect(await page.getByRole('link', { name: 'A log is cut' }).first().getAttribute('href')).toBe(
      bugs['BUG-9'].link,
    );
    expect(readFileSync(join(site, 'junit.xml'), 'utf8').match(/(?<=message=")[^"]*/g)).toEqual([
      'failed: Gone. (known: BUG-9; fixed in 3.9.7; https://example.org/9)',
      'failed: Gone. (regression of BUG-9; fixed in 3.9.7; https://example.org/9)',
      'failed: Gone. (new)',
    ]);
    expect(readFileSync(join(site, 'summary.md'), 'utf8')).toContain('(known: BUG-9; fixed in 3.9.7; ');
  });

  it('gives the worst of all campaigns in its headline and its title', async () => {
    const site = scratchFolder();
    const failing = [['set', 'ours', 'finding', lost('/a', 1)]];
    const stores = [[['set', 'ours', 'passed']], failing].map((jobs, at) =>
      storeShard('2026-03-03', jobs, { campaign: 'ab'[at] }),
    );
    buildSite(stores, site);
    const page = await open(site);
    expect([await page.title(), await page.locator('h1').innerText()]).toEqual([
      'Needs attention: 2 campaigns',
      '✗ Needs attention 2 campaigns',
    ]);
    expect(await cardsOf(page, '#new')).toEqual(['★ first seen lost-write on ours']);
  });

  it('says that its last night is old, whether it was built then or is only read then', async () => {
    const later = new Date('2026-03-31T09:00:00Z');
    const build = () => siteOf([['set', 'ours', 'passed']]);
    const site = build();
    expect(readFileSync(join(site, 'index.html'), 'utf8')).toContain('<title>Out of date');
    vi.setSystemTime('2026-03-02T09:00:00Z');
    const fresh = build();
    expect(await (await open(fresh, 'index.html', new Date())).title()).toBe('All as expected: nightly, 2026-03-01');
    const page = await open(fresh, 'index.html', later);
    expect(await page.title()).toBe('Out of date: nightly, 2026-03-01');
    expect(await page.locator('header').innerText()).toMatch(/Out of date nightly.*Its last night is 30 days old/s);
  });

  it('works under a prefix: every link leads somewhere, and by keyboard to the right report', async () => {
    const root = await serve(threeNights(), '/some/where/');
    const page = await visit(root);
    const linksOn = () => page.$$eval('a', (all) => all.map((link) => link.href));
    const links = await linksOn();
    await page.getByRole('link', { name: '6 runs' }).press('Enter');
    await page.locator('#runs').waitFor();
    for (const link of new Set([...links, ...(await linksOn())])) {
      expect(await (await fetch(link)).text(), link).toContain(
        link.includes('#') ? `id="${link.split('#')[1]}"` : '<title>',
      );
    }
    // The first runs of both shards have the same name in their stores.
    await page.getByRole('link', { name: 'lock on 3.9.6' }).last().press('Enter');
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
    const feed = readFileSync(join(site, 'feed.xml'), 'utf8');
    expect(await parse(feed, 'text/xml', 'parsererror, summary')).toEqual([message.replace('\0\x1b', '\ufffd\ufffd')]);
    const summary = marked.parse(readFileSync(join(site, 'summary.md'), 'utf8'));
    expect(await parse(summary, 'text/html', 'td:nth-child(3), td *, h2 *')).toEqual([message.replace('\0\x1b\n', '')]);
  });
});

describe('the feed', () => {
  const newsIn = (...nights) =>
    [...readFileSync(join(siteOf(...nights), 'feed.xml'), 'utf8').matchAll(/<title>(.*) \(nightly, 2026-03-0(\d)\)</g)]
      .map(([, title, night]) => `${night}: ${title.replace('lost-write on ours: ', '')}`)
      .reverse();
  const night = (status, more) => [['set', 'ours', status, more]];
  const [passed, failed, expected] = [
    night('passed'),
    night('finding', lost('/a', 1)),
    night('expected', lost('/a', 1)),
  ];
  const compared = (known) => night('finding', { ...lost('/b', 2), known });

  it.each([
    [
      'a finding comes, stays, goes and returns',
      [passed, failed, failed, passed, passed, failed],
      ['2: first seen', '4: no longer seen', '6: back again'],
    ],
    [
      'a night proves nothing',
      [failed, night('unknown'), night('unknown'), failed],
      ['1: first seen', '2: Runs: 1 unknown'],
    ],
    [
      'a pass follows a night that proved nothing',
      [failed, night('broken'), passed],
      ['1: first seen', '2: Runs: 1 could not run', '3: no longer seen'],
    ],
    ['its run is taken out of the campaign', [failed, [['lock', 'ours', 'passed']]], ['1: first seen']],
    ['it is expected, and shows only sometimes', [expected, passed, expected], []],
    [
      'an expected bug is fixed',
      [expected, night('unexpected-pass')],
      ['2: Runs: 1 unexpected pass', '2: no longer seen'],
    ],
    ['a finding of an old record gets its name', [failed, compared('BUG-9')], ['1: first seen']],
    ['a new bug looks like a known one', [compared('BUG-9'), compared(null)], ['1: first seen', '2: first seen']],
  ])('has the news alone when %s', (_, nights, news) => {
    expect(newsIn(...nights)).toEqual(news);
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
    expect([verdictOfNight(night), verdictOfAllAttempts(night)]).toEqual(['valid', 'invalid']);
    expect(titlesIn(site)).toEqual(['2026-03-01 02 set', '2026-03-01 09 set']);
    expect(readFileSync(join(site, 'index.html'), 'utf8')).toContain('Node 1 lacks /a');
  });

  it('publishes no home path, in a page or in a record', () => {
    const finding = { message: 'It logged /home/alice/zk.', hallmark: 'IOException: /home/alice/zk' };
    const site = siteOf([['set', 'ours', 'finding', { ...finding, command: 'zooquake --config /home/alice/zoo.cfg' }]]);
    const files = readdirSync(site, { recursive: true }).filter((name) => /\.(html|xml|md|json)$/.test(name));
    const text = files.map((name) => readFileSync(join(site, name), 'utf8')).join();
    expect([text.includes('alice'), text.includes('--config ~/zoo.cfg')]).toEqual([false, true]);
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
