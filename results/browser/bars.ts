// How a bar looks. Each style differs from the others in its lane by pattern or place, and not by colour alone.
import { clip } from '../../history/format.js';
import type { Bar, BarStyle } from '../report/timeline/data.js';
import { colour } from './axis.js';

interface BarLook {
  colour: string;
  fill: 'solid' | 'tint' | 'hollow' | 'hatched';
  sign?: string;
  /** The part of its row, from top to bottom, that it takes when it is too narrow for a pattern. */
  sliver?: [number, number];
}

const LOOKS: Record<BarStyle, BarLook> = {
  ok: { colour: 'accent', fill: 'tint', sliver: [0.45, 1] },
  fail: { colour: 'muted', fill: 'hollow', sign: '✗', sliver: [0.05, 0.35] },
  info: { colour: 'unsure', fill: 'hatched', sign: '?' },
  leader: { colour: 'accent', fill: 'solid' },
  follower: { colour: 'accent', fill: 'tint' },
  idle: { colour: 'muted', fill: 'hollow' },
  down: { colour: 'muted', fill: 'hatched' },
  fault: { colour: 'fault', fill: 'tint' },
  missed: { colour: 'muted', fill: 'hollow', sign: '–' },
  plain: { colour: 'muted', fill: 'tint' },
  finding: { colour: 'bad', fill: 'solid' },
};

const NARROWEST_PATTERN = 6;
const NARROWEST_LABEL = 26;

/** In CSS pixels. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

function paintFill(pen: CanvasRenderingContext2D, { fill }: BarLook, { x, y, width, height }: Box): void {
  // Bars can overlap on a lane's last row, and their labels must not show through each other.
  pen.clearRect(x, y, width, height);
  pen.globalAlpha = { solid: 1, tint: 0.2, hatched: 0.08, hollow: 0 }[fill];
  pen.fillRect(x, y, width, height);
  if (fill === 'hatched') {
    pen.globalAlpha = 0.35;
    pen.beginPath();
    for (let offset = -height; offset < width; offset += 6) {
      pen.moveTo(x + offset, y + height);
      pen.lineTo(x + offset + height, y);
    }
    pen.stroke();
  }
  pen.globalAlpha = 1;
  pen.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
}

function fit(pen: CanvasRenderingContext2D, label: string, room: number): string {
  const { width } = pen.measureText(label);
  return width <= room ? label : clip(label, Math.max(2, Math.floor((label.length * room) / width) - 1));
}

export function paintBar(pen: CanvasRenderingContext2D, bar: Pick<Bar, 'style' | 'label'>, box: Box): void {
  const look = LOOKS[bar.style];
  const { x, y, width, height } = box;
  pen.fillStyle = colour(look.colour);
  if (width < NARROWEST_PATTERN) {
    const [top, bottom] = look.sliver ?? [0, 1];
    pen.fillRect(x, y + top * height, width, (bottom - top) * height);
    return;
  }
  pen.strokeStyle = pen.fillStyle;
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  paintFill(pen, look, box);
  if (width >= NARROWEST_LABEL) {
    pen.fillStyle = colour(look.fill === 'solid' ? 'page' : 'text');
    pen.fillText(fit(pen, look.sign ? `${look.sign} ${bar.label}` : bar.label, width - 6), x + 4, y + height / 2 + 0.5);
  }
  pen.restore();
}

/** Rings an operation that proves a finding. */
export function paintRing(pen: CanvasRenderingContext2D, { x, y, width, height }: Box): void {
  pen.save();
  pen.strokeStyle = colour('bad');
  pen.lineWidth = 2;
  pen.strokeRect(x - 3, y - 1, width + 6, height + 2);
  pen.restore();
}

export interface KeyEntry {
  style: BarStyle;
  meaning: string;
  ringed?: boolean;
}

/** Paints a key to the styles along a line, and shows a narrow bar too where that looks different. */
export function paintKey(pen: CanvasRenderingContext2D, entries: KeyEntry[], left: number, y: number): void {
  let x = left;
  for (const { style, meaning, ringed } of entries) {
    const box = { x, y, width: 18, height: 13 };
    paintBar(pen, { style, label: '' }, box);
    if (ringed) paintRing(pen, box);
    else if (LOOKS[style].sliver) paintBar(pen, { style, label: '' }, { ...box, x: x + 20, width: 2 });
    pen.fillStyle = colour('muted');
    pen.fillText(meaning, x + 27, y + 7);
    x += 45 + pen.measureText(meaning).width;
  }
}
