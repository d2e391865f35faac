import type { Address, Listener, Network, Socket } from '../harness/env.js';
import type { Random } from '../harness/random.js';
import { Jitter } from './jitter.js';
import type { Process } from './process.js';
import type { Scheduler } from './scheduler.js';
import { VirtualSocket } from './socket.js';

const FIRST_FREE_PORT = 32_768;
/** A run's usual latency lies between that of loopback and that of neighbouring data centres. */
const USUAL_LATENCY_MICROSECONDS = { least: 100, most: 4000 };
/** All refused connections share this error, since a stack trace would cost more than the rest of a refusal. */
const REFUSED = new Error('The connection was refused.');

interface Acceptor {
  process: Process | undefined;
  onAccept(socket: Socket): void;
}

/** The ports of one virtual machine. It loses nothing of its own accord: faults come from the proxy, as in real runs. */
export class VirtualNetwork implements Network {
  private readonly acceptors = new Map<number, Acceptor>();
  private readonly jitters = new Map<number, Jitter>();
  private readonly usualMs: number;
  private nextFreePort = FIRST_FREE_PORT;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly random: Random,
  ) {
    this.usualMs = random.magnitude(USUAL_LATENCY_MICROSECONDS.least, USUAL_LATENCY_MICROSECONDS.most) / 1000;
  }

  async listen(host: string, onAccept: (socket: Socket) => void): Promise<Listener> {
    return this.bind({ host, port: this.nextFreePort++ }, onAccept);
  }

  bind(address: Address, onAccept: (socket: Socket) => void, process?: Process): Listener {
    const listener = { address, close: () => void this.acceptors.delete(address.port) };
    this.acceptors.set(address.port, { process, onAccept });
    process?.resources.add(listener);
    return listener;
  }

  /** As with a real kernel, a paused process can be connected to. It accepts once it runs again. */
  dial({ port }: Address, process?: Process): Promise<Socket> {
    const { scheduler } = this;
    const jitter = this.jitterOf(port);
    return new Promise((resolve, reject) => {
      const connect = (): void => {
        const acceptor = this.acceptors.get(port);
        if (!acceptor) {
          reject(REFUSED);
          return;
        }
        const near = new VirtualSocket(scheduler, jitter, process);
        const far = new VirtualSocket(scheduler, jitter, acceptor.process);
        near.peer = far;
        far.peer = near;
        scheduler.set(0, () => acceptor.onAccept(far), acceptor.process);
        resolve(near);
      };
      scheduler.set(jitter.delayMs(), connect, process);
    });
  }

  private jitterOf(port: number): Jitter {
    const jitter = this.jitters.get(port) ?? new Jitter(this.scheduler, this.random.fork(`${port}`), this.usualMs);
    this.jitters.set(port, jitter);
    return jitter;
  }
}
