import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

export const PHONE = { width: 390, height: 844 };

/** Runs in the page. Text that is too small or out of reach, and ids that break over two lines. */
function faultsOfText() {
  const faults = [];
  const { clientWidth, scrollWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const { data, parentElement: element } = walker.currentNode;
    const isSpokenOnly = getComputedStyle(element).clipPath !== 'none';
    if (!data.trim() || !element.checkVisibility() || isSpokenOnly) continue;
    const size = Number.parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
    if (size < 11) faults.push(`${size} px: ${data}`);
    range.selectNodeContents(walker.currentNode);
    const { left, right } = range.getBoundingClientRect();
    const frame = (element.closest('svg, .card') ?? document.body).getBoundingClientRect();
    // Only a matrix may scroll sideways.
    const isOutside = left < frame.left - 1 || right > Math.min(frame.right, clientWidth) + 1;
    if (isOutside && !element.closest('.matrix')) faults.push(`cut off: ${data}`);
    for (const { 0: id, index } of data.matchAll(/(?<=^|\s)0x[0-9a-f]{9,16}\b/g)) {
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + id.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) faults.push(`broken: ${id}`);
    }
  }
  return faults;
}

/** Runs in the page. Has the timeline drawn again, and gives the text that it paints too small or off its canvas. */
async function faultsOfCanvases() {
  const faults = [];
  let painted = 0;
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, mostWidth) {
    painted++;
    const metrics = this.measureText(text);
    const { a: scale, e: shift } = this.getTransform();
    const [left, right] = [x - metrics.actualBoundingBoxLeft, x + metrics.actualBoundingBoxRight];
    if (left * scale + shift < -1 || right * scale + shift > this.canvas.width + 1)
      faults.push(`off its canvas: ${text}`);
    const size = (Number(/([\d.]+)px/.exec(this.font)[1]) * scale) / devicePixelRatio;
    if (size < 11 || metrics.width > mostWidth) faults.push(`painted too small: ${text}`);
    fillText.call(this, text, x, y, mostWidth);
  };
  for (const key of ['+', 'Home']) {
    document.querySelector(`[data-key="${key}"]`).click();
    await new Promise((resolve) => setTimeout(resolve));
  }
  CanvasRenderingContext2D.prototype.fillText = fillText;
  return painted > 0 ? faults : ['the timeline painted no text'];
}

/** Unfolds the whole page, and lists all that would stop someone from reading it. */
export async function faultsOf(page, { withAxe = true } = {}) {
  const hasTimeline = (await page.locator('#panels').count()) > 0;
  if (hasTimeline) await page.locator('#range:not(:empty)').waitFor();
  const faults = hasTimeline ? await page.evaluate(faultsOfCanvases) : [];
  await page.$$eval('details', (all) => {
    for (const details of all) details.open = true;
  });
  if (hasTimeline) await page.locator('#in-view tbody tr').first().waitFor();
  faults.push(...(await page.evaluate(faultsOfText)));
  if (withAxe) {
    // Axe takes seconds over hundreds of rows that are all alike.
    await page.$$eval('#in-view tr:nth-child(n + 10)', (rows) => {
      for (const row of rows) row.remove();
    });
    await page.evaluate(AXE);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }));
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    faults.push(...serious.map(({ id, nodes }) => `axe, ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
  }
  return [...new Set(faults)];
}
