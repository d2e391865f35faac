// How large the report of a million operations is, and how long Chromium takes to open it, beside that of a short run.
import { statSync } from 'node:fs';
import { writeReport } from '../../dist/results/report/index.js';
import { createRunFolder, writeResult } from '../../dist/results/store.js';
import { longRun } from '../../tests/support/synthetic/long-run.js';
import { launchChromium, timeOpening } from '../support/browser.js';
import { median } from '../support/figures.js';
import { scratchFolder } from '../support/scratch.js';

const ROUNDS = 5;
const GOALS = { bytes: 5e6, openMs: 2000 };

async function reportOf(store, operations) {
  const { plan, history, result } = longRun(operations);
  const folder = createRunFolder(store, plan);
  writeResult(folder, result);
  const started = performance.now();
  const file = await writeReport(folder, history);
  return { operations, file, writeMs: performance.now() - started, openings: [] };
}

const store = scratchFolder();
const browser = await launchChromium();
try {
  const reports = [await reportOf(store, 1000), await reportOf(store, 1_000_000)];
  for (let round = 0; round < ROUNDS; round++) {
    for (const { file, openings } of reports) openings.push(await timeOpening(browser, file, '#range:not(:empty)'));
  }
  const [short, long] = reports.map(({ operations, file, writeMs, openings }) => {
    const figures = { bytes: statSync(file).size, openMs: median(openings) };
    console.log(
      `${operations} operations: ${(figures.bytes / 1e6).toFixed(2)} MB, written in ${Math.round(writeMs)} ms, ` +
        `opens in ${Math.round(figures.openMs)} ms (median of ${ROUNDS})`,
    );
    return figures;
  });
  console.log(`1000 times the operations open in ${(long.openMs / short.openMs).toFixed(1)} times the time`);
  console.log(`size: ${(long.bytes / GOALS.bytes).toFixed(2)} of the 5 MB allowed (goal: under 1)`);
  console.log(`opening: ${(long.openMs / GOALS.openMs).toFixed(2)} of the 2 s allowed (goal: under 1)`);
} finally {
  await browser.close();
}
