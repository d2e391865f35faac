import type { Notes } from '../../history/notes.js';
import type { Schedule, TestDrive } from '../../history/plan.js';
import { type Generator, scheduled, stagger } from '../generators.js';
import type { Nemesis } from '../nemesis.js';
import type { Target } from '../target.js';
import type { Time } from '../time.js';
import { Trouble } from '../trouble.js';
import type { Operation, Setting, Workload } from '../workload.js';
import { beginHealing } from './conclude.js';
import { FaultRunner, planFaults } from './faults.js';
import { preload } from './preload.js';
import { ClientProgram } from './program.js';
import { pulse } from './pulse.js';
import { recordReplicas } from './replicas.js';
import type { Driver, Run } from './run.js';
import { form } from './serving.js';
import { Upgrade } from './upgrade.js';

export type ScheduledOperation = NonNullable<Schedule['operations']>[number];

export interface Load
  extends Pick<
    TestDrive,
    'concurrency' | 'rate' | 'timeLimitMs' | 'schedule' | 'preload' | 'maxOutageMs' | 'program' | 'optionalNemeses'
  > {
  workload: Workload;
  nemeses: readonly Nemesis[];
  upgradeTo?: Target;
  /** Hears of each operation as it comes due, in the form in which a schedule would replay it. */
  onOperation?(operation: ScheduledOperation): void;
}

const QUIET_POINT_TICKS = 40;

/** One run's load: workers that perform operations, faults, and quiet points at which replicas are compared. */
class LoadRunner {
  readonly tally: Notes['tally']['operations'] = {};
  private readonly startedAt: number;
  private readonly faults: FaultRunner;
  /** Workers wait for this before each operation. */
  private quietPoint?: Promise<void>;

  /** `time` stops when the load is over. */
  constructor(
    private readonly run: Run,
    private readonly load: Load,
    private readonly time: Time,
  ) {
    this.startedAt = time.now();
    this.faults = new FaultRunner(run, time, load.nemeses);
    const kinds = load.schedule?.operations ? [] : load.workload.generator(settingOf(run)).kinds;
    for (const kind of kinds ?? []) this.tally[kind] = { tried: 0, succeeded: 0 };
  }

  tasks(): Promise<void>[] {
    const { random, cluster } = this.run;
    const { nemeses, timeLimitMs, schedule, concurrency, maxOutageMs } = this.load;
    const { timing, nodes } = cluster;
    const faults =
      schedule?.faults ?? planFaults(nemeses, { random: random.fork('faults'), timing, nodes, timeLimitMs });
    const workers = Array.from({ length: concurrency }, (_, worker) => this.work(worker));
    const pulses = maxOutageMs ? cluster.roster.everyone.map((node) => pulse(this.run, node, this.time)) : [];
    return [...workers, ...pulses, this.faults.play(faults), this.compareAtQuietPoints()];
  }

  /** Resolves when the load has lasted as long as it should. */
  async runItsCourse(): Promise<void> {
    const { timeLimitMs, upgradeTo, schedule } = this.load;
    const around = { timeLimitMs, hasFault: () => this.faults.active > 0, compare: () => this.compare() };
    await (upgradeTo ? new Upgrade(this.run, around).perform(upgradeTo) : this.time.sleep(timeLimitMs));
    if (!schedule) await this.faults.makeUpForMisses(requiredNemesesOf(this.load));
  }

  private elapsed(): number {
    return this.time.now() - this.startedAt;
  }

  private generator(worker: number): Generator<Operation> {
    const { workload, schedule, rate, concurrency } = this.load;
    if (schedule?.operations) {
      const own = schedule.operations.filter((operation) => operation.worker === worker);
      return scheduled(own.map(({ atMs, operation }) => ({ atMs, item: operation as Operation })));
    }
    const generator = workload.generator(settingOf(this.run));
    return rate > 0 ? stagger((1000 * concurrency) / rate, generator) : generator;
  }

  private async work(worker: number): Promise<void> {
    const { run, load, time } = this;
    const name = `worker-${worker}`;
    const place = { worker, workers: load.concurrency };
    const performer = load.workload.worker({
      ...settingOf(run),
      ...place,
      random: run.random.fork(name),
      time,
      recorder: run.recorder,
      newClient: () => run.clients.make(name, undefined, load.workload.client),
    });
    const context = { ...place, random: run.random.fork(`${name}/generator`), now: () => this.elapsed() };
    for (const { afterMs, item: operation } of this.generator(worker)(context)) {
      if (afterMs > 0) await time.sleep(afterMs);
      load.onOperation?.({ atMs: this.elapsed(), worker, operation });
      if (this.quietPoint) await this.quietPoint;
      time.signal.throwIfAborted();
      const startedAt = time.now();
      const succeeded = await performer.perform(operation);
      this.tally[operation.f] ??= { tried: 0, succeeded: 0 };
      const counts = this.tally[operation.f] as { tried: number; succeeded: number };
      counts.tried++;
      if (succeeded) counts.succeeded++;
      // An operation that gave up without waiting for anything must not spin, and starve the timers.
      else if (afterMs === 0 && time.now() - startedAt < 1) await time.sleep(1);
    }
  }

  /** Most bugs leave one wrong replica, which a later snapshot may repair before the run ends. */
  private async compareAtQuietPoints(): Promise<never> {
    const { run, time } = this;
    const { cluster } = run;
    const { tickMs } = cluster.timing;
    for (;;) {
      // Trees grow, so long runs compare less and less often.
      await time.sleep(
        Math.max(Math.min(QUIET_POINT_TICKS * tickMs, this.load.timeLimitMs / 4), 10 * tickMs, this.elapsed() / 4),
      );
      await time.poll({ everyMs: 2 * tickMs }, async () => {
        if (this.faults.active > 0) return false;
        return !(await Promise.all(cluster.nodes.map((node) => cluster.role(node)))).includes('none');
      });
      await this.compare();
    }
  }

  private async compare(): Promise<void> {
    const { cluster } = this.run;
    this.quietPoint ??= recordReplicas(this.run, cluster.nodes, 'quiet', cluster.timing.tickMs);
    await this.quietPoint;
    this.quietPoint = undefined;
  }
}

/** A schedule was edited on purpose, so any one of its faults will do. */
function requiredNemesesOf({ nemeses, optionalNemeses, schedule }: Load): string[] {
  return schedule ? [] : nemeses.map(({ name }) => name).filter((name) => !optionalNemeses?.includes(name));
}

function settingOf({ capabilities, cluster, login }: Run): Setting {
  return { capabilities, login, timing: cluster.timing, nodes: cluster.nodes };
}

/** Drives a run with a workload under nemeses, up to a time limit. */
export function loadDriver(load: Load): Driver {
  return {
    trace: 'moments',
    changesMembers: load.nemeses.some(({ needs }) => needs?.includes('membership')),
    async drive(run) {
      const { recorder, cluster, clients } = run;
      await form(run, cluster.nodes);
      const lacking = load.workload.needs?.find((need) => !run.capabilities.includes(need));
      if (lacking) {
        throw new Trouble({
          cause: `The ensemble lacks ${lacking}, which the workload needs.`,
          nextStep: 'Choose another workload.',
        });
      }
      if (load.preload) await preload(run, load.preload);
      const client = clients.make('setup');
      await load.workload.setUp?.(client, settingOf(run));
      if (client.node !== undefined) await client.close();

      recorder.note('phase', { name: 'load' });
      const program = load.program && (await ClientProgram.start(run, load.program.command, load.timeLimitMs));
      run.program = program;
      const tally = await run.time.scope(async (time, stopTasks) => {
        const stop = (): void => {
          beginHealing(run);
          stopTasks();
        };
        void program?.failure.then(stop);
        const runner = new LoadRunner(run, load, time);
        const tasks = [...runner.tasks(), runner.runItsCourse().then(stop)];
        await Promise.all(tasks.map((task) => time.untilStopped(task)));
        return runner.tally;
      });
      run.time.signal.throwIfAborted();
      recorder.note('tally', {
        operations: tally,
        nemeses: load.nemeses.map(({ name }) => name),
        required: requiredNemesesOf(load),
      });
    },
  };
}
