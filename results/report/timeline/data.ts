// What a report hands to its script. All times are seconds since the run began.

export type BarStyle =
  | 'ok'
  | 'fail'
  | 'info'
  | 'leader'
  | 'follower'
  | 'idle'
  | 'adrift'
  | 'down'
  | 'fault'
  | 'missed'
  | 'plain'
  | 'finding';

export interface Stretch {
  from: number;
  to: number;
}

export interface Bar extends Stretch {
  style: BarStyle;
  label: string;
  /** What pointing at it adds to its label. */
  detail?: string;
  /** The id of the finding that it is, or proves. */
  finding?: string;
}

/** Bars are in order of their start. */
export interface Lane {
  name: string;
  bars: Bar[];
}

/** A figure for each slice of the run. A latency is in milliseconds, and null where nothing was answered. */
export interface Load {
  times: number[];
  ok: number[];
  fail: number[];
  info: number[];
  median: (number | null)[];
  p99: (number | null)[];
}

export interface TimelineData {
  end: number;
  ensemble: Lane[];
  load: Load;
  quietPoints: Stretch[];
  clients: Lane[];
}
