// A report's script: it draws the timeline, and nothing else on the page needs it.
import { cheapest } from '../../history/collections.js';
import { count, instant } from '../../history/format.js';
import type { Bar, Lane, TimelineData } from '../report/timeline/data.js';
import { TimeAxis } from './axis.js';
import type { KeyEntry } from './bars.js';
import { LanePanel } from './lanes.js';
import { addLoadPanels } from './plots.js';

const MOST_TABLE_ROWS = 300;

/** How far each key moves the view's two ends. */
const MOVES: Record<string, [number, number]> = {
  '+': [0.25, -0.25],
  '=': [0.25, -0.25],
  '-': [-0.5, 0.5],
  ArrowLeft: [-0.25, -0.25],
  ArrowRight: [0.25, 0.25],
  Home: [-Infinity, Infinity],
};

const ENSEMBLE_KEY: KeyEntry[] = [
  { style: 'leader', meaning: 'leader' },
  { style: 'follower', meaning: 'follower' },
  { style: 'idle', meaning: 'not serving' },
  { style: 'adrift', meaning: 'no quorum' },
  { style: 'down', meaning: 'down or paused' },
  { style: 'fault', meaning: 'fault' },
  { style: 'missed', meaning: 'did not land' },
];

const CLIENT_KEY: KeyEntry[] = [
  { style: 'ok', meaning: 'succeeded' },
  { style: 'fail', meaning: 'failed, with no effect' },
  { style: 'info', meaning: 'outcome unknown' },
];

function element<Kind extends HTMLElement>(selector: string): Kind {
  return document.querySelector(selector) as Kind;
}

async function unpack(base64: string): Promise<TimelineData> {
  const packed = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

/** The canvas has no text for a keyboard or a screen reader to reach, so a table mirrors it. */
function mirrorInTable(axis: TimeAxis, { ensemble, clients }: TimelineData): void {
  const details = element<HTMLDetailsElement>('#in-view');
  const inView = (lanes: Lane[]) =>
    lanes
      .flatMap(({ name, bars }) => bars.map((bar) => ({ name, ...bar })))
      .filter((bar) => bar.to >= axis.from && bar.from <= axis.to)
      .sort((a, b) => a.from - b.from);
  const dullness = ({ finding, style }: Bar): number => (finding ? 0 : style === 'info' ? 1 : 2);
  const fill = (): void => {
    if (!details.open) return;
    // Each panel has rows of its own, so that operations cannot crowd out the faults.
    const panels = [inView(ensemble), inView(clients)];
    const rows = panels.flatMap((bars) => cheapest(bars, MOST_TABLE_ROWS, dullness)).sort((a, b) => a.from - b.from);
    const body = element<HTMLTableSectionElement>('#in-view tbody');
    body.replaceChildren();
    for (const { from, to, name, label, detail = '' } of rows) {
      const row = body.insertRow();
      for (const [at, textContent] of [instant(from), instant(to), name, label, detail].entries()) {
        Object.assign(row.insertCell(), { textContent, className: ['whole', 'whole', 'who'][at] ?? 'wide' });
      }
    }
    const hidden = panels.flat().length - rows.length;
    element('#in-view > p').textContent = hidden > 0 ? `Left out: ${count(hidden)} more. Zoom in to see them.` : '';
  };
  details.addEventListener('toggle', fill);
  axis.addEventListener('change', fill);
}

function connectControls(axis: TimeAxis): void {
  const press = (key = ''): boolean => {
    const move = MOVES[key];
    if (move) axis.move(...move);
    return move !== undefined;
  };
  for (const button of document.querySelectorAll<HTMLElement>('[data-key]')) {
    button.addEventListener('click', () => press(button.dataset.key));
  }
  const section = element('#timeline');
  section.tabIndex = -1;
  section.addEventListener('keydown', (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) event.preventDefault();
  });
  for (const link of document.querySelectorAll<HTMLElement>('[data-from]')) {
    link.addEventListener('click', () => {
      const [from, to] = [Number(link.dataset.from), Number(link.dataset.to)];
      const margin = (to - from) / 4 || 1;
      axis.show(from - margin, to + margin);
    });
  }
  axis.addEventListener('change', () => {
    element('#range').textContent = `${instant(axis.from)} to ${instant(axis.to)}`;
  });
}

const panels = element('#panels');
const data = await unpack(panels.dataset.timeline as string);
const axis = new TimeAxis(data.end || 1, panels);
const hasProofs = data.clients.some((lane) => lane.bars.some((bar) => bar.finding));
const proofKey: KeyEntry[] = hasProofs ? [{ style: 'ok', meaning: 'proves a finding: click it', ringed: true }] : [];
const isUsed = ({ style }: KeyEntry): boolean =>
  data.ensemble.some(({ bars }) => bars.some((bar) => bar.style === style));

new LanePanel(axis, 'Faults and nodes', data.ensemble, ENSEMBLE_KEY.filter(isUsed), 19, 8);
if (data.clients.length > 0) {
  addLoadPanels(axis, data.load, data.quietPoints);
  new LanePanel(axis, "Each client's operations", data.clients, [...CLIENT_KEY, ...proofKey], 16, 2);
}
connectControls(axis);
mirrorInTable(axis, data);
axis.show(0, Infinity);
// The panels have pushed down whatever the address points at.
document.querySelector(':target')?.scrollIntoView();
