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
  adrift: { colour: 'unsure', fill: 'hatched', sign: '!' },
  down: { colour: 'muted', fill: 'hatched' },
  fault: { colour: 'fault', fill: 'tint' },
  missed: { colour: 'muted', fill: 'hollow', sign: '–' },
  plain: { colour: 'muted', fill: 'tint' },
  finding: { colour: 'bad', fill: 'solid' },
};

const NARROWEST_PATTERN = 6;
const NARROWEST_LABEL = 36;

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
  let text = label;
  for (let width = pen.measureText(text).width; width > room && text.length > 2; width = pen.measureText(text).width) {
    text = clip(label, Math.max(2, Math.min(text.length - 1, Math.floor((text.length * room) / width))));
  }
  return text;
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

const SWATCH = { x: 4, y: 2, width: 18, height: 13 };

/** A key to the styles, as text that can wrap. It shows a narrow bar too where that looks different. */
export function makeKey(entries: KeyEntry[]): { element: HTMLElement; paint(): void } {
  const element = Object.assign(document.createElement('div'), { className: 'key' });
  const swatches = entries.map(({ meaning }) => {
    const swatch = document.createElement('canvas');
    element.appendChild(document.createElement('span')).append(swatch, meaning);
    return swatch;
  });
  const paint = (): void => {
    for (const [at, { style, ringed }] of entries.entries()) {
      const swatch = Object.assign(swatches[at] as HTMLCanvasElement, { width: 56, height: 34 });
      const pen = swatch.getContext('2d') as CanvasRenderingContext2D;
      pen.scale(2, 2);
      paintBar(pen, { style, label: '' }, SWATCH);
      if (ringed) paintRing(pen, SWATCH);
      else if (LOOKS[style].sliver) paintBar(pen, { style, label: '' }, { ...SWATCH, x: 24, width: 2 });
    }
  };
  return { element, paint };
}
