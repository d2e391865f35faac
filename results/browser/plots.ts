import type uPlot from 'uplot';
import { count, duration } from '../../history/format.js';
import type { Load, Stretch } from '../report/timeline/data.js';
import { colour, type TimeAxis } from './axis.js';

const HEIGHT = 130;
const DASHED = [6, 3];
const DOTTED = [2, 2];

function lonePoints({ data }: uPlot, series: number): number[] {
  const values = Array.from<number | null | undefined>(data[series] ?? []);
  const isAbsent = (at: number): boolean => (values[at] ?? null) === null;
  return [...values.keys()].filter((at) => !isAbsent(at) && isAbsent(at - 1) && isAbsent(at + 1));
}

function line(label: string, tone: string, dash: number[], spell: (value: number) => string): uPlot.Series {
  return {
    label,
    dash,
    stroke: () => colour(tone),
    width: 1.5,
    // A line needs two points, so one that stands alone is drawn as a dot.
    points: { show: false, size: 4, fill: () => colour(tone), filter: lonePoints },
    value: (_, value: number | null) => (value === null ? '' : spell(value)),
  };
}

/** uPlot's legend shows no dashes by itself, which would leave colour as the only key. */
const legend: uPlot.Legend = {
  markers: {
    width: 2,
    dash: (panel, index) => {
      const dash = panel.series[index]?.dash;
      return dash === DASHED ? 'dashed' : dash === DOTTED ? 'dotted' : 'solid';
    },
  },
};

/** Grey bands behind the lines. */
function bands(stretches: Stretch[]): uPlot.Hooks.Arrays {
  const paint = (panel: uPlot): void => {
    const { left, top, width, height } = panel.bbox;
    const xOf = (seconds: number): number => Math.min(left + width, Math.max(left, panel.valToPos(seconds, 'x', true)));
    panel.ctx.save();
    Object.assign(panel.ctx, { fillStyle: colour('muted'), globalAlpha: 0.22 });
    for (const { from, to } of stretches) panel.ctx.fillRect(xOf(from), top, xOf(to) - xOf(from), height);
    panel.ctx.restore();
  };
  return { drawAxes: [paint] };
}

export function addLoadPanels(axis: TimeAxis, load: Load, quietPoints: Stretch[]): void {
  axis.addPanel(
    {
      title: 'Throughput, in operations a second',
      height: HEIGHT,
      legend,
      hooks: bands(quietPoints),
      scales: { y: { range: (_, __, most) => [0, most || 1] } },
      axes: [{ space: 24 }],
      series: [
        {},
        line('succeeded', 'accent', [], count),
        line('failed', 'muted', DASHED, count),
        line('outcome unknown', 'unsure', DOTTED, count),
      ],
    },
    [load.times, load.ok, load.fail, load.info],
  );
  const known = [...load.median, ...load.p99].filter((ms) => ms !== null);
  if (known.length === 0) return;
  const lowest = Math.floor(Math.log10(Math.min(...known)));
  const highest = Math.floor(Math.log10(Math.max(...known))) + 1;
  const decades = Array.from({ length: highest - lowest + 1 }, (_, at) => 10 ** (lowest + at));
  axis.addPanel(
    {
      title: 'Latency of answered operations',
      height: HEIGHT,
      legend,
      hooks: bands(quietPoints),
      scales: { y: { distr: 3, range: () => [10 ** lowest, 10 ** highest] } },
      axes: [{ splits: () => decades, filter: (_, ticks) => ticks, values: (_, ticks) => ticks.map(duration) }],
      series: [{}, line('median', 'accent', [], duration), line('99th percentile', 'fault', DASHED, duration)],
    },
    [load.times, load.median, load.p99],
  );
}
