import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { writeReport } from '../../results/report/index.js';
import { createRunFolder, writeResult } from '../../results/store.js';
import { useBrowser } from '../support/browser.js';
import { scratchFolder } from '../support/cli.js';
import { longRun } from '../support/synthetic/long-run.js';
import { lacksCommands } from '../support/tools.js';

describe.skipIf(lacksCommands('chromium'))('the report of a million operations', () => {
  const visit = useBrowser();

  it('is under 5 MB, keeps the operations around a finding, and says what it left out', async () => {
    const { plan, history, result } = longRun(1_000_000);
    const folder = createRunFolder(scratchFolder(), plan);
    writeResult(folder, result);
    const file = await writeReport(folder, history);
    expect(statSync(file).size).toBeLessThan(5e6);

    const page = await visit(pathToFileURL(file));
    expect(await page.locator('#sampled').textContent()).toMatch(/^Left out: 98\d,\d{3} of the 1,000,000 operations/);
    await page.locator('#range:not(:empty)').waitFor();
    await page.getByRole('link', { name: 'Show on the timeline' }).first().click();
    await page.locator('#in-view summary').press('Enter');
    await page.locator('#in-view tbody tr').first().waitFor();
    const rows = await page.locator('#in-view tbody').innerText();
    const proof = history.calls.findIndex(({ completed }) => completed === result.anomalies[0].events[0]);
    for (const { value } of history.calls.slice(proof - 20, proof + 20))
      expect(rows).toContain(value.path.slice(0, 40));
  }, 300_000);
});
