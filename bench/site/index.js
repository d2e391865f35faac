// How long Chromium takes to open the front page of a year of nights, beside that of a week.
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf, RECORD_FORMAT, RECORDS_FOLDER, writeRecord } from '../../dist/results/campaigns/record.js';
import { buildSite } from '../../dist/results/site/index.js';
import { launchChromium, timeOpening } from '../support/browser.js';
import { goal, median } from '../support/figures.js';
import { scratchFolder } from '../support/scratch.js';

const ROUNDS = 9;
const RUNS = 200;
const TARGETS = 10;
const EXPECTED = 20;
const DAY_MS = 86_400_000;

/** A word of letters alone, since findings that differ only in a number are alike. */
const wordOf = (number) => [...String(number)].map((digit) => 'abcdefghij'[digit]).join('');

/** Each night has the same expected findings, and one that no other night has. */
function jobOf(night, age, at) {
  const [target, topic] = [`3.9.${at % TARGETS}`, `workload-${Math.floor(at / TARGETS)}`];
  const name = `${topic} on ${target}`;
  const status = at < EXPECTED ? 'expected' : at === EXPECTED + (age % (RUNS - EXPECTED)) ? 'finding' : 'passed';
  const errorLine = `java.io.IOException: ${status} ${wordOf(status === 'finding' ? age : at)}`;
  const finding = {
    type: 'failed-restart',
    message: 'Node 1 exited.',
    errorLine,
    expected: status === 'expected',
    run: 'run',
  };
  const findings = status === 'passed' ? [] : [finding];
  const outcome = {
    status,
    remark: '',
    seconds: 60,
    run: 'run',
    command: `zooquake test ${name}`,
    operations: 9000,
    findings,
  };
  return { name, digest: digestOf(night, name), shard: 1, kind: 'test', target, topic, outcome };
}

function siteOf(nights) {
  const store = scratchFolder();
  mkdirSync(join(store, RECORDS_FOLDER));
  for (let age = 0; age < nights; age++) {
    const startedAt = new Date(Date.now() - age * DAY_MS).toISOString();
    const night = startedAt.slice(0, 10);
    const jobs = Array.from({ length: RUNS }, (_, at) => jobOf(night, age, at));
    const record = { campaign: 'nightly', night, shard: { index: 1, count: 1 }, startedAt, updatedAt: startedAt };
    writeRecord(store, { format: RECORD_FORMAT, ...record, finished: true, jobs, runs: [] });
  }
  const started = performance.now();
  const { frontPage } = buildSite([store], scratchFolder());
  return { nights, frontPage, buildMs: performance.now() - started, openings: [] };
}

const sites = [siteOf(7), siteOf(365)];
for (const { nights, frontPage, buildMs } of sites) {
  const kilobytes = Math.round(statSync(frontPage).size / 1000);
  console.log(
    `${nights} nights of ${RUNS} runs: built in ${Math.round(buildMs)} ms, with a front page of ${kilobytes} kB`,
  );
}
const browser = await launchChromium();
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const { frontPage, openings } of sites)
      openings.push(await timeOpening(browser, frontPage, '#trend tbody tr:last-child'));
  }
} finally {
  await browser.close();
}
const [week, year] = sites.map(({ openings }) => median(openings));
console.log(`they open in ${Math.round(week)} ms and ${Math.round(year)} ms (median of ${ROUNDS})`);
goal('a year, over a week', year / week, 'at most', 2);
