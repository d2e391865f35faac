import type { Socket } from '../../harness/env.js';
import type { Entry } from '../../harness/net.js';
import type { Decoder, Direction } from '../../harness/packets.js';
import type { NodeId } from '../../history/ids.js';
import type { Party } from '../../history/notes.js';
import { Pipe, type PipeOwner, type Switchboard } from './pipe.js';

export interface Route extends Direction {
  /** Who dialled. */
  from: Party;
  to: NodeId;
}

export interface RelayHost extends Switchboard {
  /** Gives undefined if the node cannot be reached. */
  reach(route: Route, isWanted: () => boolean): Promise<Socket | undefined>;
  forget(relay: Relay): void;
}

/** One connection through the proxy. Each side learns of the other's close only when the rules let CLOSE pass. */
export class Relay implements PipeOwner {
  readonly pipes: [forward: Pipe, back: Pipe];
  /** One side is still open, and does not know that the other was cut off. */
  isHalfOpen = false;
  private isOver = false;
  private diallerHasClosed = false;
  private readonly sockets = new Map<Party, Socket>();

  constructor(
    readonly route: Route,
    private readonly decoders: [forward: Decoder, back: Decoder],
    private readonly host: RelayHost,
    private readonly enter: Entry,
  ) {
    const { from, to } = route;
    this.pipes = [new Pipe(route, host, this), new Pipe({ ...route, from: to, to: from }, host, this)];
  }

  accept(dialler: Socket): void {
    this.attach(dialler, 0);
    this.pipes[0].signal('OPEN');
  }

  dial(): void {
    void this.host
      .reach(this.route, () => !this.isOver && !this.diallerHasClosed)
      .then((socket) => {
        if (this.isOver) socket?.reset();
        else if (!socket) this.cut();
        else {
          this.attach(this.enter(socket), 1);
          this.pipes[0].pump();
        }
      });
  }

  finish(): void {
    this.end((socket) => socket.end());
  }

  cut(spare?: Party): void {
    this.end((socket) => socket.reset(), spare);
  }

  private attach(socket: Socket, side: 0 | 1): void {
    const outgoing = this.pipes[side];
    const incoming = this.pipes[side === 0 ? 1 : 0];
    const decode = this.decoders[side];
    this.sockets.set(outgoing.direction.from, socket);
    outgoing.source = socket;
    incoming.sink = socket;
    socket.read({
      data: (bytes) => this.isOver || outgoing.push(decode(bytes)),
      drain: () => incoming.drained(),
      close: () => {
        if (side === 0) this.diallerHasClosed = true;
        // A dial that gave up during a partition never arrives, on a real network either.
        if (this.isOver || outgoing.holdsOpening) this.cut();
        else outgoing.signal('CLOSE');
      },
    });
  }

  private end(close: (socket: Socket) => void, spare?: Party): void {
    this.isOver = true;
    for (const pipe of this.pipes) pipe.clear();
    for (const [party, socket] of this.sockets) {
      if (party === spare) continue;
      close(socket);
      this.sockets.delete(party);
    }
    this.isHalfOpen = this.sockets.size > 0;
    if (!this.isHalfOpen) this.host.forget(this);
  }
}
