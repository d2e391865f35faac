import { execaSync } from 'execa';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

/** Call within a `describe`. Gives a function that opens a page, on which any error or outside request fails the test. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: execaSync('sh', ['-c', 'command -v chromium']).stdout });
  });
  afterAll(() => browser?.close());
  return async (address, { now, ...options } = {}) => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    const problems = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('request', (request) => request.isNavigationRequest() || problems.push(`asked for ${request.url()}`));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    if (now) await page.clock.setFixedTime(now);
    await page.goto(String(address));
    return page;
  };
}
