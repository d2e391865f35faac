import type { GeneratorContext, Step } from '../../harness/generators.js';
import type { Operation, Worker, WorkloadContext } from '../../harness/workload.js';
import type { Workload } from '../../systems/zookeeper/client/clients.js';

/** The fewest workers among whom there is real contention. */
const WORKERS_PER_PART = 3;

interface Place {
  worker: number;
  workers: number;
}

/** An operation of one part. Its `f` is the part's name and the operation's own, such as `tree/create`. */
interface PartOperation extends Operation {
  part: string;
  operation: Operation;
}

/**
 * Divides the workers into teams and the parts among the teams. Gives this worker's parts, and its place in its team.
 * With few workers, a team serves several parts.
 */
function assign(parts: Workload[], { worker, workers }: Place): { own: Workload[]; place: Place } {
  const teams = Math.max(1, Math.min(parts.length, Math.floor(workers / WORKERS_PER_PART)));
  const team = worker % teams;
  return {
    own: parts.filter((_, at) => at % teams === team),
    place: { worker: Math.floor(worker / teams), workers: Math.ceil((workers - team) / teams) },
  };
}

/** Runs workloads at once, but for those that the target cannot run. Each must keep to paths of its own. */
export function combine(title: Pick<Workload, 'name' | 'summary'>, parts: Workload[]): Workload<PartOperation> {
  const runnable = ({ capabilities }: WorkloadContext): Workload[] =>
    parts.filter(({ needs = [] }) => needs.every((need) => capabilities.includes(need)));
  return {
    ...title,
    concurrency: WORKERS_PER_PART * parts.length,
    checkers: parts.flatMap(({ checkers = [] }) => checkers),

    async setUp(client, setting) {
      for (const part of runnable(setting)) await part.setUp?.(client, setting);
    },

    generator(setting) {
      const kindsOf = (part: Workload): string[] =>
        part.generator(setting).kinds?.map((f) => `${part.name}/${f}`) ?? [];
      function* inTurn(context: GeneratorContext): Iterable<Step<PartOperation>> {
        const { own, place } = assign(runnable(setting), context);
        const streams = new Map(
          own.map((part) => [
            part.name,
            part
              .generator(setting)({ ...context, ...place })
              [Symbol.iterator](),
          ]),
        );
        while (streams.size > 0) {
          for (const [part, stream] of streams) {
            const { done, value: step } = stream.next();
            if (done) streams.delete(part);
            else yield { ...step, item: { f: `${part}/${step.item.f}`, part, operation: step.item } };
          }
        }
      }
      return Object.assign(inTurn, { kinds: runnable(setting).flatMap(kindsOf) });
    },

    worker(context) {
      const { place } = assign(runnable(context), context);
      // A schedule that was edited may give a worker the operations of any part.
      const performers = new Map<string, Worker<Operation>>(
        runnable(context).map((part) => [
          part.name,
          part.worker({ ...context, ...place, random: context.random.fork(part.name) }),
        ]),
      );
      return { perform: async ({ part, operation }) => (await performers.get(part)?.perform(operation)) ?? false };
    },
  };
}
