import { execSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export const launchChromium = () =>
  chromium.launch({ executablePath: execSync('command -v chromium').toString().trim() });

/** From the start of navigation until a frame has been painted with what `selector` finds. */
export async function timeOpening(browser, file, selector) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.goto(pathToFileURL(file).href, { waitUntil: 'commit' });
  await page.locator(selector).waitFor();
  const ms = await page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))),
  );
  await page.close();
  return ms;
}
