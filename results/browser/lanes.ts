import uPlot from 'uplot';
import { clip, duration, instant } from '../../history/format.js';
import type { Bar, Lane } from '../report/timeline/data.js';
import { colour, FONT_FAMILY, GUTTER, type TimeAxis } from './axis.js';
import { type Box, type KeyEntry, makeKey, paintBar, paintRing } from './bars.js';

const LANE_GAP = 3;
const NAME_FONT = `12px ${FONT_FAMILY}`;
const NAME_HEIGHT = 16;
const LONGEST_NAME = 32;
/** What uPlot takes of a panel's height for padding and the time axis. */
const FRAME_HEIGHT = 34;
const POINTER_REACH = 4;

interface PlacedBar {
  bar: Bar;
  lane: Lane;
  top: number;
}

/** Bars that overlap go on rows of their own, while there are rows left. */
function rowsOf(bars: Bar[], mostRows: number): number[] {
  const busyUntil: number[] = [];
  return bars.map(({ from, to }) => {
    let row = busyUntil.findIndex((until) => until <= from);
    if (row === -1) row = Math.min(busyUntil.length, mostRows - 1);
    busyUntil[row] = Math.max(to, busyUntil[row] ?? to);
    return row;
  });
}

/** A name that does not fit beside its lane gets a line above it. */
function fitsGutter(name: string): boolean {
  const pen = new OffscreenCanvas(1, 1).getContext('2d') as OffscreenCanvasRenderingContext2D;
  pen.font = NAME_FONT;
  return pen.measureText(name).width <= GUTTER - 6;
}

/** A panel of named lanes, each holding bars. */
export class LanePanel {
  private readonly names: { text: string; y: number; isAbove: boolean }[] = [];
  private readonly placed: PlacedBar[] = [];
  private readonly tip = document.createElement('div');

  constructor(
    private readonly axis: TimeAxis,
    title: string,
    lanes: Lane[],
    private readonly key: KeyEntry[],
    private readonly rowHeight: number,
    mostRows: number,
  ) {
    const { element: keyElement, paint: paintKey } = makeKey(key);
    let height = 2;
    for (const lane of lanes) {
      const rows = rowsOf(lane.bars, mostRows);
      const isAbove = !fitsGutter(lane.name);
      this.names.push({
        text: clip(lane.name, LONGEST_NAME),
        y: height + (isAbove ? NAME_HEIGHT : rowHeight) / 2,
        isAbove,
      });
      if (isAbove) height += NAME_HEIGHT;
      for (const [at, bar] of lane.bars.entries()) {
        this.placed.push({ bar, lane, top: height + (rows[at] as number) * rowHeight });
      }
      height += new Set(rows).size * rowHeight + LANE_GAP;
    }
    const panel = axis.addPanel(
      {
        title,
        height: height + FRAME_HEIGHT,
        legend: { show: false },
        series: [{}, {}],
        scales: { y: { range: [0, 1] } },
        axes: [{ splits: () => [] }],
        hooks: { draw: [(drawn) => this.paint(drawn), paintKey] },
      },
      [
        [axis.from, axis.to],
        [null, null],
      ],
    );
    panel.root.querySelector('.u-title')?.after(keyElement);
    this.listen(panel);
  }

  /** Relative to the plotting area, and cut to it. A finding stays wide enough to click. */
  private boxOf(panel: uPlot, { bar, top }: PlacedBar): Box | undefined {
    const { from, to } = this.axis;
    if (bar.to < from || bar.from > to) return undefined;
    const scale = panel.bbox.width / uPlot.pxRatio / (to - from);
    const x = (Math.max(bar.from, from) - from) * scale;
    const width = Math.max((Math.min(bar.to, to) - from) * scale - x, bar.style === 'finding' ? 8 : 1);
    return { x, y: top, width, height: this.rowHeight - 2 };
  }

  private paint(panel: uPlot): void {
    const pen = panel.ctx;
    pen.save();
    pen.translate(panel.bbox.left, panel.bbox.top);
    pen.scale(uPlot.pxRatio, uPlot.pxRatio);
    Object.assign(pen, { font: `11px ${FONT_FAMILY}`, textBaseline: 'middle', textAlign: 'left', lineWidth: 1 });
    pen.setLineDash([]);
    const proofs: Box[] = [];
    for (const placed of this.placed) {
      const box = this.boxOf(panel, placed);
      if (!box) continue;
      paintBar(pen, placed.bar, box);
      if (placed.bar.finding && this.key.some((entry) => entry.ringed)) proofs.push(box);
    }
    for (const box of proofs) paintRing(pen, box);
    Object.assign(pen, { font: NAME_FONT, fillStyle: colour('text') });
    for (const { text, y, isAbove } of this.names) {
      pen.textAlign = isAbove ? 'left' : 'right';
      pen.fillText(text, isAbove ? 2 - GUTTER : -5, y);
    }
    pen.restore();
  }

  private barAt(panel: uPlot, { offsetX, offsetY }: MouseEvent): PlacedBar | undefined {
    const within = (reach: number): PlacedBar[] =>
      this.placed.filter((placed) => {
        const box = offsetY >= placed.top && offsetY < placed.top + this.rowHeight && this.boxOf(panel, placed);
        return box && offsetX >= box.x - reach && offsetX <= box.x + box.width + reach;
      });
    const near = within(POINTER_REACH);
    return near.find(({ bar }) => bar.finding) ?? within(0).at(-1) ?? near.at(-1);
  }

  private listen(panel: uPlot): void {
    const { over } = panel;
    Object.assign(this.tip, { className: 'tip', hidden: true });
    over.append(this.tip);
    over.addEventListener('mouseleave', () => {
      this.tip.hidden = true;
    });
    over.addEventListener('mousemove', (event) => {
      const placed = this.barAt(panel, event);
      this.tip.hidden = !placed;
      over.style.cursor = placed?.bar.finding ? 'pointer' : '';
      if (!placed) return;
      const { from, to, label, detail } = placed.bar;
      const when = `${placed.lane.name}, at ${instant(from)} for ${duration((to - from) * 1000)}`;
      this.tip.textContent = [label, detail, when].filter(Boolean).join('\n');
      this.tip.style.left = `${Math.max(0, Math.min(event.offsetX + 12, over.clientWidth - this.tip.offsetWidth))}px`;
      this.tip.style.top = `${event.offsetY + 16}px`;
    });
    over.addEventListener('click', (event) => {
      const finding = this.barAt(panel, event)?.bar.finding;
      if (finding) document.querySelector<HTMLElement>(`a[href="#${finding}"]`)?.click();
    });
  }
}
