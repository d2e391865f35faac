import { once } from 'node:events';
import net from 'node:net';
import { type Address, ServerError, type Socket } from '../core/host.js';

/** How long a peer may take to read our last words. */
const LINGER_MS = 10_000;

/** The descriptors that connections must leave free: for files, and those of clients for peers too. */
const SPARE_DESCRIPTORS = { peers: 48, clients: 80 };

function descriptorLimit(): number {
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft: number | 'unlimited' } } };
  return Number(report.userLimits?.open_files?.soft) || Infinity;
}

/** Of the whole process, which may run several servers. */
const descriptors = { limit: undefined as number | undefined, sockets: 0 };

function wrap(socket: net.Socket): Socket {
  let closedByUs = false;
  return {
    read(handlers) {
      const close = (): void => {
        if (!closedByUs) handlers.close();
      };
      socket.on('data', (bytes) => closedByUs || handlers.data(bytes));
      socket.on('drain', handlers.drain);
      if (socket.closed) queueMicrotask(close);
      else socket.on('close', close);
    },
    write: (bytes) => !socket.writable || socket.write(bytes),
    setPaused: (paused) => void (paused ? socket.pause() : socket.resume()),
    end() {
      closedByUs = true;
      // Unread input would turn the close into a reset, which can cost the peer our last bytes.
      socket.resume().end();
      const timer = setTimeout(() => socket.destroy(), LINGER_MS).unref();
      socket.on('close', () => clearTimeout(timer));
    },
    reset() {
      closedByUs = true;
      socket.destroy();
    },
  };
}

/** One server's listeners and connections. */
export class Sockets {
  private readonly listeners: net.Server[] = [];
  private readonly open = new Set<net.Socket>();

  /** Gives the port, which is chosen for us if the address has 0. */
  async listen(
    address: Address,
    of: keyof typeof SPARE_DESCRIPTORS,
    accept: (socket: Socket, from: Address) => void,
  ): Promise<number> {
    descriptors.limit ??= descriptorLimit();
    const mostSockets = Math.max(descriptors.limit - SPARE_DESCRIPTORS[of], descriptors.limit / 4);
    const listener = net.createServer((socket) => {
      if (descriptors.sockets >= mostSockets) return void socket.destroy();
      accept(wrap(this.track(socket)), {
        host: (socket.remoteAddress ?? '').replace(/^::ffff:/, ''),
        port: socket.remotePort ?? 0,
      });
    });
    this.listeners.push(listener);
    try {
      await once(listener.listen({ ...address, backlog: 4096 }), 'listening');
    } catch (error) {
      throw new ServerError(
        `Cannot listen on ${address.host}:${address.port}: ${(error as NodeJS.ErrnoException).code}.`,
        'Choose a free port on an address of this machine.',
      );
    }
    // Failing to accept, for want of descriptors, costs only the connection that was not accepted.
    listener.on('error', () => {});
    return (listener.address() as net.AddressInfo).port;
  }

  async dial(address: Address): Promise<Socket> {
    const socket = this.track(net.connect(address));
    await once(socket, 'connect');
    return wrap(socket);
  }

  close(): void {
    for (const listener of this.listeners) listener.close();
    for (const socket of this.open) socket.destroy();
  }

  private track(socket: net.Socket): net.Socket {
    this.open.add(socket);
    descriptors.sockets++;
    // Every error is followed by a close, which is all that the core needs to know.
    return socket
      .setNoDelay(true)
      .on('error', () => {})
      .on('close', () => {
        this.open.delete(socket);
        descriptors.sockets--;
      });
  }
}
