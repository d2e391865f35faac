import type { Generator } from '../../harness/generators.js';
import { scheduled, stagger } from '../../harness/generators.js';
import type { Load, Package } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import { Trouble } from '../../harness/trouble.js';
import type { Operation, SystemWorkload, WorkloadContext } from '../../harness/workload.js';
import { distinct } from '../../history/collections.js';
import type { Notes } from '../../history/notes.js';
import type { NewPlan } from '../../history/plan.js';
import type { RunContext } from '../context.js';
import { findWorkload, ownOr } from '../context.js';
import { requiredNemesesOf } from './faults.js';

function contextOf({ capabilities, cluster }: Run): WorkloadContext {
  return { capabilities, timing: cluster.timing, nodes: cluster.nodes };
}

/** Workers that perform a workload's operations, and count how they fared. */
export function workloadPackage({ drive }: NewPlan, context: RunContext): Package | undefined {
  if (drive.kind !== 'test') return undefined;
  const { schedule, rate, concurrency } = drive;
  const workload = findWorkload(ownOr<SystemWorkload<unknown>>(drive.workload, [context.workload]));
  const tally: Notes['tally']['operations'] = {};

  function generatorOf(run: Run, worker: number): Generator<Operation> {
    if (schedule?.operations) {
      const own = schedule.operations.filter((operation) => operation.worker === worker);
      return scheduled(own.map(({ atMs, operation }) => ({ atMs, item: operation as Operation })));
    }
    const generator = workload.generator(contextOf(run));
    return rate > 0 ? stagger((1000 * concurrency) / rate, generator) : generator;
  }

  async function work(run: Run, load: Load, worker: number): Promise<void> {
    const { time } = load;
    const name = `worker-${worker}`;
    const place = { worker, workers: concurrency };
    const performer = workload.worker({
      ...contextOf(run),
      ...place,
      random: run.random.fork(name),
      time,
      recorder: {
        operation: (invocation, perform) => run.recorder.operation({ ...invocation, client: name }, perform),
      },
      newClient: (options) => run.clients.make(name, { ...options, library: workload.client }),
    });
    const steps = generatorOf(
      run,
      worker,
    )({ ...place, random: run.random.fork(`${name}/generator`), now: () => load.elapsedMs() });
    for (const { afterMs, item: operation } of steps) {
      if (afterMs > 0) await time.sleep(afterMs);
      context.observer?.onOperation?.({ atMs: load.elapsedMs(), worker, operation });
      if (load.quietPoint) await load.quietPoint;
      time.signal.throwIfAborted();
      const startedAt = time.now();
      const succeeded = await performer.perform(operation);
      const counts = tally[operation.f] ?? { tried: 0, succeeded: 0 };
      tally[operation.f] = counts;
      counts.tried++;
      if (succeeded) counts.succeeded++;
      // An operation that gave up without waiting for anything must not spin, and starve the timers.
      else if (afterMs === 0 && time.now() - startedAt < 1) await time.sleep(1);
    }
  }

  return {
    needs: workload.needs,
    async setUp(run) {
      const lacking = workload.needs?.find((need) => !run.capabilities.includes(need));
      if (lacking) {
        throw new Trouble({
          cause: `The ensemble lacks ${lacking}, which the workload needs.`,
          nextStep: 'Choose another workload.',
        });
      }
      const client = run.clients.make('setup');
      await workload.setUp?.(client, contextOf(run));
      await run.clients.release?.(client);
    },
    async run(run, load) {
      const kinds = schedule?.operations ? [] : workload.generator(contextOf(run)).kinds;
      for (const kind of kinds ?? []) tally[kind] = { tried: 0, succeeded: 0 };
      const listed = distinct(schedule?.operations?.map(({ operation }) => (operation as Operation).f) ?? []);
      load.hasDoneAllKinds = () => [...listed, ...Object.keys(tally)].every((kind) => tally[kind]?.succeeded);
      await Promise.all(
        Array.from({ length: concurrency }, (_, worker) => load.time.untilStopped(work(run, load, worker))),
      );
      // A list of operations has run out, so more time would not help.
      load.hasDoneAllKinds = () => true;
      run.recorder.note('tally', { operations: tally, nemeses: drive.nemeses, required: requiredNemesesOf(drive) });
    },
  };
}
