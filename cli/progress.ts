import type { Event } from '../history/event.js';
import type { NodeId } from '../history/ids.js';
import type { Anomaly } from '../history/result.js';
import type { Observer } from '../runs/context.js';
import { plain } from './output.js';

const REDRAW_MS = 500;
const PLAIN_STATUS_MS = 5000;

/** Live progress on standard error: one line that is redrawn on a terminal, and plain lines elsewhere. */
class Progress implements Observer {
  private readonly isLive = process.stderr.isTTY;
  private readonly timer = setInterval(() => this.showStatus(), this.isLive ? REDRAW_MS : PLAIN_STATUS_MS).unref();
  private readonly leaders = new Set<NodeId>();
  private readonly faults = new Map<number, string>();
  private readonly anomalyTypes = new Set<string>();
  private phase = 'preparing';
  private seconds = 0;
  private answered = 0;
  private shownSeconds = 0;
  private countedSince = performance.now();

  onStatus(text: string): void {
    this.phase = text;
    this.say(text);
  }

  onEvent(event: Event): void {
    this.seconds = event.time / 1e9;
    if (event.kind === 'request') {
      if (event.type === 'ok' || (event.type === 'fail' && event.zxid)) this.answered++;
    } else if (event.kind === 'fault') {
      if (event.type === 'invoke') this.faults.set(event.index, event.f);
      else this.faults.delete(event.call as number);
      this.say(event.type === 'invoke' ? `${event.f} begins` : `${event.f} ends: ${event.evidence}`);
    } else if (event.kind === 'note') {
      if (event.f === 'phase') this.onStatus(event.value.name);
      if (event.f === 'step') this.say(`${event.value.name}: ${event.value.outcome}`);
      if (event.f !== 'role') return;
      const { node, role } = event.value;
      if (role === 'leader' || role === 'standalone') this.leaders.add(node);
      else this.leaders.delete(node);
    }
  }

  onAnomaly({ type, known, message }: Anomaly): void {
    if (this.anomalyTypes.has(`${type} ${known}`)) return;
    this.anomalyTypes.add(`${type} ${known}`);
    if (this.isLive) this.draw('');
    console.error(this.stamped(`found ${type} (${known ? `known: ${known}` : 'new'}): ${message}`));
  }

  end(): void {
    clearInterval(this.timer);
    if (this.isLive) this.draw('');
  }

  private showStatus(): void {
    if (this.seconds === 0) {
      if (this.isLive) this.draw(plain(this.phase));
      return;
    }
    // Unrecorded work, such as a preload, gives no events, and must not look like a hang.
    if (this.seconds === this.shownSeconds) {
      const status = `${this.phase} | still at work ${Math.round((performance.now() - this.countedSince) / 1000)} s later`;
      if (this.isLive) this.draw(this.stamped(status));
      else this.say(status);
      return;
    }
    this.shownSeconds = this.seconds;
    const rate = Math.round((1000 * this.answered) / (performance.now() - this.countedSince));
    this.answered = 0;
    this.countedSince = performance.now();
    const leader = [...this.leaders].join(' and ') || 'none';
    const fault = [...this.faults.values()].join(' and ') || 'none';
    const status = `${this.phase} | leader ${leader} | fault ${fault} | ${rate} ops/s`;
    if (this.isLive) this.draw(this.stamped(status));
    else this.say(status);
  }

  private say(text: string): void {
    if (!this.isLive) console.error(this.stamped(text));
  }

  private stamped(text: string): string {
    return `${this.seconds.toFixed(1).padStart(5)} s  ${plain(text)}`;
  }

  private draw(line: string): void {
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}`);
    process.stderr.clearLine(1);
  }
}

/** Shows the progress of one run while `work` lasts. */
export async function withProgress<T>(work: (observer: Observer) => Promise<T>): Promise<T> {
  const progress = new Progress();
  try {
    return await work(progress);
  } finally {
    progress.end();
  }
}
