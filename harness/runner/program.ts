import type { RunningProgram } from '../program.js';
import type { Run } from './run.js';
import { recoveryPatienceMs } from './serving.js';

/** Client libraries wait for seconds between their tries to reconnect, whatever the tick. */
const BACK_OFF_MS = 10_000;

/** A user's own program, as a client of the ensemble beside the workload. */
export class ClientProgram {
  /** Resolves if it ends with anything but success, which settles the verdict. */
  readonly failure: Promise<void>;
  private readonly ended: Promise<boolean>;
  private wasStopped = false;

  private constructor(
    private readonly run: Run,
    private readonly running: RunningProgram,
  ) {
    const { recorder, cluster } = run;
    recorder.note('program', { state: 'started' });
    this.ended = running.exit.then((exit) => {
      const state = this.wasStopped ? 'stopped' : 'exited';
      recorder.note('program', { state, exit, connections: cluster.links.outsideConnections, log: running.log() });
      return exit === 0;
    });
    this.failure = new Promise((resolve) => void this.ended.then((succeeded) => succeeded || resolve()));
  }

  static async start(run: Run, command: string, timeLimitMs: number): Promise<ClientProgram> {
    const { cluster, startProgram, random } = run;
    if (!startProgram) throw new TypeError('This world cannot run programs');
    const entrances = await Promise.all(cluster.roster.everyone.map((node) => cluster.links.clientEntrance(node)));
    const running = await startProgram(command, {
      ZOOQUAKE_CONNECT: entrances.map(({ host, port }) => `${host}:${port}`).join(','),
      ZOOQUAKE_SECONDS: `${Math.ceil(timeLimitMs / 1000)}`,
      ZOOQUAKE_SEED: `${random.fork('program').integer(0, 1e9)}`,
    });
    return new ClientProgram(run, running);
  }

  /** With no fault in force, gives it time to end by itself. */
  async finish(): Promise<void> {
    await this.run.time.within(recoveryPatienceMs(this.run) + BACK_OFF_MS, this.ended);
    await this.stop();
  }

  async stop(): Promise<void> {
    this.wasStopped = true;
    await this.running.stop();
    await this.ended;
  }
}
