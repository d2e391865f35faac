import type { Random } from './random.js';

/** The world, as clients, the proxy, the runner, workloads and nemeses see it. A simulation passes in a virtual one. */
export interface Env {
  clock: Clock;
  random: Random;
  network: Network;
}

export type Cancel = () => void;

export interface Clock {
  /** Monotonic milliseconds, with fractions. */
  now(): number;
  after(ms: number, callback: () => void): Cancel;
}

export interface Address {
  host: string;
  port: number;
}

export const LOOPBACK = '127.0.0.1';

export interface Network {
  /** Listens on a free port of `host`. */
  listen(host: string, onAccept: (socket: Socket) => void): Promise<Listener>;
  /** Rejects when the connection is refused. */
  dial(address: Address): Promise<Socket>;
}

export interface Listener {
  address: Address;
  /** Stops accepting. Sockets that were accepted stay open. */
  close(): void;
}

export interface SocketHandlers {
  data(bytes: Buffer): void;
  /** Called once, after the last data, when the peer closed or the connection broke; not after our own close. */
  close(): void;
  /** Writing may go on, after `write` returned false. */
  drain?(): void;
}

export interface Socket {
  /** Nothing is delivered before this is called. */
  read(handlers: SocketHandlers): void;
  /** Returns false when the peer is not keeping up. The bytes are sent all the same. */
  write(bytes: Buffer): boolean;
  setPaused(paused: boolean): void;
  /** Closes after what was written has been sent. */
  end(): void;
  /** Closes at once, with a TCP reset. */
  reset(): void;
}
