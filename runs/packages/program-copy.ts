import type { Load } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import type { Exit } from '../../history/notes.js';
import type { RunningProcess } from '../../runtimes/process-node.js';
import type { Copy, Program } from '../../systems/zookeeper/program/program.js';
import { programOf } from '../../systems/zookeeper/program/program.js';
import { ProgramSessions } from '../../systems/zookeeper/program/sessions.js';

export interface CopyParts {
  run: Run;
  sessions: ProgramSessions;
  /** The number that its notes bear, unless it is the only process that there can be. */
  label?: number;
  /** Starts a life, counted from 1. Gives undefined if it is too late for another. */
  launch(connect: string, life: number): Promise<RunningProcess | undefined>;
  onExit(exit: Exit): void;
}

/** Starts to follow the sessions of a run's program. */
export function followSessions({ recorder, cluster }: Run): ProgramSessions {
  const sessions = new ProgramSessions(recorder);
  cluster.net.packets?.listen((packet) => sessions.hear(packet));
  return sessions;
}

const WARM_UP_MS = 15_000;
const FIRST_WORK_MS = 1000;

/** Waits until each copy has a session, and one holds something or has had time to; at most for a quarter of the load. */
export async function warmUp(run: Run, { time }: Load, timeLimitMs = 0): Promise<void> {
  const endAt = time.now() + Math.min(WARM_UP_MS, timeLimitMs / 4);
  const awaiting = (withinMs: number, isSo: (program: Program) => boolean): Promise<unknown> =>
    time.poll({ everyMs: 50, withinMs: Math.min(withinMs, endAt - time.now()) }, () => {
      const program = programOf(run);
      return program !== undefined && program.copies.length > 0 && isSo(program);
    });
  await awaiting(Infinity, ({ sessions, copies }) =>
    copies.every(({ number }) => sessions.live.some(({ copy }) => copy === number)),
  );
  await awaiting(3 * FIRST_WORK_MS, ({ sessions }) => sessions.holders().length > 0);
  await time.sleep(Math.min(FIRST_WORK_MS, endAt - time.now()));
}

/** One process of a program, with addresses of its own. Each change of its state is noted. */
export class ProgramCopy implements Copy {
  state: Copy['state'] = 'killed';
  /** Resolves when its present life is over, and that is noted. */
  ended: Promise<void> = Promise.resolve();
  private life?: RunningProcess;
  private lives = 0;
  private starting: Promise<void> = Promise.resolve();
  private isStopped = false;

  constructor(
    readonly number: number,
    private readonly parts: CopyParts,
  ) {}

  restart(): Promise<void> {
    this.starting = this.starting.then(() => (this.state === 'killed' && !this.isStopped ? this.start() : undefined));
    return this.starting;
  }

  async pause(): Promise<void> {
    if (this.change('running', 'paused', 'paused')) await this.life?.pause();
  }

  async resume(): Promise<void> {
    if (this.change('paused', 'running', 'resumed')) await this.life?.resume();
  }

  async kill(): Promise<void> {
    if (this.state !== 'running') return;
    this.state = 'killed';
    await this.life?.kill();
    await this.ended;
  }

  /** Ends it for good. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await this.starting.catch(() => {});
    await this.life?.stop();
    await this.ended;
  }

  private change(from: Copy['state'], to: Copy['state'], state: 'paused' | 'resumed'): boolean {
    if (this.state !== from) return false;
    this.state = to;
    this.parts.run.recorder.note('program', { state, copy: this.parts.label });
    return true;
  }

  private async start(): Promise<void> {
    const { run, sessions, label: copy, launch, onExit } = this.parts;
    const { cluster, recorder } = run;
    const addresses = await Promise.all(
      cluster.roster.everyone.map((node) => cluster.net.address('client', node, 'client', this.number)),
    );
    const life = await launch(addresses.map(({ host, port }) => `${host}:${port}`).join(','), ++this.lives);
    if (!life) return;
    this.life = life;
    this.state = 'running';
    recorder.note('program', { state: 'started', copy });
    this.ended = life.ended.then((exit) => {
      // It may have ended by itself just before our signal, and then its exit counts.
      if (this.state === 'killed' && exit === 'SIGKILL') return recorder.note('program', { state: 'killed', copy });
      this.state = 'ended';
      const state = this.isStopped ? 'stopped' : 'exited';
      recorder.note('program', {
        state,
        copy,
        exit,
        connections: sessions.connectionsOf(this.number),
        log: life.log(),
      });
      onExit(exit);
    });
  }
}
