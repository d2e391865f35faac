import type { Cancel, Clock, Socket } from '../../harness/env.js';
import type { Wire } from '../../harness/net.js';
import type { Direction, Packet, Piece } from '../../harness/packets.js';
import type { Notes, Party } from '../../history/notes.js';
import type { Rule } from './rules.js';

export type Fate = Notes['packet']['fate'];

/** What all pipes of a run share. */
export interface Switchboard {
  clock: Clock;
  rules: ReadonlySet<Rule>;
  wire: Wire;
  arrived(packet: Packet): void;
  trace(packet: Packet, fate: Fate): void;
}

/** What a pipe needs of its connection. */
export interface PipeOwner {
  /** OPEN has passed. */
  dial(): void;
  /** CLOSE has passed. */
  finish(): void;
  cut(spare?: Party): void;
}

interface Waiting {
  packet: Packet;
  bytes: Buffer;
  arrivedAt: number;
  struckBy?: Rule[];
  held?: boolean;
}

/** With more than this waiting we stop reading, so that the sender feels the hold as it would a full TCP window. */
const WINDOW_BYTES = 256 * 1024;

/** One direction of a connection: a queue of packets, whose head is put to the rules. */
export class Pipe {
  source?: Socket;
  sink?: Socket;
  private queue: Waiting[] = [];
  private queuedBytes = 0;
  private sinkIsFull = false;
  private sourceIsPaused = false;
  private pumping = false;
  private cancelTimer?: Cancel;

  constructor(
    readonly direction: Direction,
    private readonly board: Switchboard,
    private readonly owner: PipeOwner,
  ) {}

  /** Whether a rule is keeping the connection from being opened at all. */
  get holdsOpening(): boolean {
    const [head] = this.queue;
    return head?.packet.type === 'OPEN' && head.held === true;
  }

  push(pieces: Piece[]): void {
    const arrivedAt = this.board.clock.now();

    for (const { content, bytes } of pieces) {
      const packet = this.board.wire.packetOf(this.direction, content);
      if (this.direction.program) Object.assign(packet, { program: this.direction.program, bytes });
      this.queue.push({ packet, bytes, arrivedAt });
      this.queuedBytes += bytes.length;
      this.board.arrived(packet);
    }
    this.pump();
  }

  signal(type: 'OPEN' | 'CLOSE'): void {
    this.push([{ content: { type }, bytes: Buffer.alloc(0) }]);
  }

  drained(): void {
    this.sinkIsFull = false;
    this.pump();
  }

  /** Drops all that waits. */
  clear(): void {
    this.cancelTimer?.();
    this.queue = [];
    this.queuedBytes = 0;
    this.throttle();
  }

  /** Passes on as much as the rules allow. */
  pump(): void {
    // A rule that uses itself up asks every pipe to look again, this one included.
    if (this.pumping) return;
    this.pumping = true;
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    const passing: Buffer[] = [];
    let passed = 0;
    let afterwards: (() => void) | undefined;
    for (const waiting of this.queue) {
      const { packet } = waiting;
      if (packet.type !== 'OPEN' && (!this.sink || this.sinkIsFull)) break;
      const decision = this.decide(waiting);
      if (decision === 'wait') break;
      if (decision !== 'pass') {
        this.board.trace(packet, 'cut');
        afterwards = () => this.owner.cut(decision.spare);
        break;
      }
      this.board.trace(packet, waiting.held ? 'released' : 'passed');
      passed++;
      this.queuedBytes -= waiting.bytes.length;
      if (packet.type === 'OPEN') afterwards = () => this.owner.dial();
      else if (packet.type === 'CLOSE') afterwards = () => this.owner.finish();
      else passing.push(waiting.bytes);
    }
    if (passed === this.queue.length) this.queue = [];
    else this.queue.splice(0, passed);
    if (passing.length > 0) {
      this.sinkIsFull = !this.sink?.write(passing.length === 1 ? (passing[0] as Buffer) : Buffer.concat(passing));
    }
    this.throttle();
    this.pumping = false;
    afterwards?.();
  }

  private decide(waiting: Waiting): 'pass' | 'wait' | { spare?: Party } {
    const { packet } = waiting;
    let dueAt = 0;
    for (const rule of this.board.rules) {
      if (!rule.appliesTo(packet)) continue;
      const { effect } = rule;
      if (!waiting.struckBy?.includes(rule)) {
        waiting.struckBy = [...(waiting.struckBy ?? []), rule];
        rule.count(packet);
      }
      if (effect.kind === 'cut') return effect;
      dueAt = Math.max(dueAt, effect.kind === 'hold' ? Infinity : waiting.arrivedAt + effect.ms);
    }
    if (dueAt === 0) return 'pass';
    const remainingMs = dueAt - this.board.clock.now();
    if (remainingMs <= 0) return 'pass';
    if (dueAt !== Infinity) this.cancelTimer = this.board.clock.after(Math.ceil(remainingMs), () => this.pump());
    else if (!waiting.held) {
      waiting.held = true;
      this.board.trace(packet, 'held');
    }
    return 'wait';
  }

  private throttle(): void {
    const pause = this.queuedBytes > WINDOW_BYTES;
    if (pause !== this.sourceIsPaused) this.source?.setPaused(pause);
    this.sourceIsPaused = pause;
  }
}
