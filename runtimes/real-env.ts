import { once } from 'node:events';
import net from 'node:net';
import type { Clock, Env, Network, Socket } from '../harness/env.js';
import { Random } from '../harness/random.js';

const DIAL_PATIENCE_MS = 15_000;

export function socketOf(socket: net.Socket): Socket {
  let closedByUs = false;
  socket.setNoDelay(true);
  // Every error is followed by a close, which is all that a reader needs to know.
  socket.on('error', () => {});
  return {
    read(handlers) {
      const close = (): void => {
        if (!closedByUs) handlers.close();
      };
      socket.on('data', (bytes) => closedByUs || handlers.data(bytes));
      socket.on('drain', () => handlers.drain?.());
      if (socket.closed) queueMicrotask(close);
      else socket.on('close', close);
    },
    write: (bytes) => !socket.writable || socket.write(bytes),
    setPaused: (paused) => void (paused ? socket.pause() : socket.resume()),
    end() {
      closedByUs = true;
      // Unread bytes would turn the close into a reset; and a peer that never closes must not keep us alive.
      socket.resume().unref().end();
    },
    reset() {
      closedByUs = true;
      if (socket.writable) socket.resetAndDestroy();
      else socket.destroy();
    },
  };
}

export const network: Network = {
  async listen(host, onAccept) {
    const server = net.createServer((socket) => onAccept(socketOf(socket)));
    await once(server.listen({ host, port: 0, backlog: 4096 }), 'listening');
    return { address: { host, port: (server.address() as net.AddressInfo).port }, close: () => void server.close() };
  },
  async dial(address) {
    const socket = net.connect(address);
    // A firewall that drops packets would keep us waiting for minutes.
    const timer = setTimeout(() => socket.destroy(new Error('it did not answer')), DIAL_PATIENCE_MS);
    await once(socket, 'connect').finally(() => clearTimeout(timer));
    return socketOf(socket);
  },
};

/** This machine's time and network. The clock starts at zero. */
export function realEnv(seed: number): Env {
  const origin = performance.now();
  const clock: Clock = {
    now: () => performance.now() - origin,
    after(ms, callback) {
      const timer = setTimeout(callback, ms);
      return () => clearTimeout(timer);
    },
  };
  return { clock, random: new Random(seed), network };
}
