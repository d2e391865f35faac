import uPlot from 'uplot';

/** The room left of every panel, for its names or its scale. */
export const GUTTER = innerWidth < 640 ? 66 : 128;
export const FONT_FAMILY = 'system-ui, sans-serif';
const SHORTEST_VIEW = 0.0002;

const colours = new Map<string, string>();

/** A colour of the style sheet. */
export function colour(name: string): string {
  if (!colours.has(name)) colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`));
  return colours.get(name) as string;
}

const AXIS_LOOK = {
  font: `12px ${FONT_FAMILY}`,
  stroke: () => colour('muted'),
  grid: { stroke: () => colour('grid'), width: 1 },
  ticks: { show: false },
} satisfies uPlot.Axis;

/** The one time axis that all panels share. */
export class TimeAxis extends EventTarget {
  from = 0;
  to: number;
  private readonly panels: uPlot[] = [];

  constructor(
    private readonly end: number,
    private readonly container: HTMLElement,
  ) {
    super();
    this.to = end;
    new ResizeObserver(() => {
      for (const panel of this.panels) panel.setSize({ width: container.clientWidth, height: panel.height });
    }).observe(container);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
      colours.clear();
      for (const panel of this.panels) panel.redraw(true, true);
    });
  }

  /** Keeps the view's length where it can, and the view within the run. */
  show(from: number, to: number): void {
    const length = Math.min(this.end, Math.max(SHORTEST_VIEW, to - from));
    this.from = Math.max(0, Math.min(from, this.end - length));
    this.to = this.from + length;
    for (const panel of this.panels) panel.setScale('x', { min: this.from, max: this.to });
    this.dispatchEvent(new Event('change'));
  }

  /** Moves each end by a share of the view's length. */
  move(fromBy: number, toBy: number): void {
    const length = this.to - this.from;
    this.show(this.from + fromBy * length, this.to + toBy * length);
  }

  addPanel(options: Omit<uPlot.Options, 'width'>, data: uPlot.AlignedData): uPlot {
    const zoomToSelection = (panel: uPlot): void => {
      const { left, width } = panel.select;
      panel.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      if (width > 0) this.show(panel.posToVal(left, 'x'), panel.posToVal(left + width, 'x'));
    };
    const panel = new uPlot(
      {
        ...options,
        width: this.container.clientWidth,
        padding: [8, 28, 0, 0],
        scales: { ...options.scales, x: { time: false, range: () => [this.from, this.to] } },
        axes: [
          { ...AXIS_LOOK, size: 26, space: 72, values: (_, ticks) => ticks.map((tick) => `${+tick.toFixed(6)} s`) },
          { ...AXIS_LOOK, size: GUTTER, ...options.axes?.[0] },
        ],
        cursor: {
          y: false,
          points: { show: false },
          drag: { x: true, y: false, setScale: false, dist: 4 },
          sync: { key: 'time', filters: { pub: (type) => type === 'mousemove' || type === 'mouseleave' } },
          bind: {
            dblclick: () => () => {
              this.show(0, this.end);
              return null;
            },
          },
        },
        hooks: { ...options.hooks, setSelect: [zoomToSelection] },
      },
      data,
      this.container,
    );
    this.panels.push(panel);
    return panel;
  }
}
