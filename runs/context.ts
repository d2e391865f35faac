import type { Nemesis } from '../harness/nemesis.js';
import type { System } from '../harness/system.js';
import type { SystemWorkload } from '../harness/workload.js';
import type { Event } from '../history/event.js';
import type { Checker, Limits } from '../history/history.js';
import { lookUp } from '../history/lookup.js';
import type { NewPlan, ScheduledOperation } from '../history/plan.js';
import type { Anomaly } from '../history/result.js';
import { nemeses as commonNemeses } from '../nemesis/index.js';
import { opensaf } from '../systems/opensaf/index.js';
import { killDaemon, pauseDaemon } from '../systems/opensaf/nemeses.js';
import { objects } from '../systems/opensaf/workload.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { zookeeper } from '../systems/zookeeper/index.js';
import { workloads as zookeeperWorkloads } from '../workloads/index.js';
import type { LoadedScenario } from './scenarios.js';
import { isOpenSaf } from './target-options.js';

/** All that can be named, whichever system they are for. */
export const workloads: SystemWorkload<unknown>[] = [...zookeeperWorkloads, objects];
export const nemeses: Nemesis[] = [...commonNemeses, pauseDaemon, killDaemon];

/** Hears how a run is getting on. */
export interface Observer {
  /** Slow work with no events of its own, such as fetching jars or checking. */
  onStatus?(text: string): void;
  onEvent?(event: Event): void;
  /** Hears of an anomaly that is found while a long run goes on. */
  onAnomaly?(anomaly: Anomaly): void;
  /** Hears of each operation as it comes due, in the form in which a schedule would replay it. */
  onOperation?(operation: ScheduledOperation): void;
}

/** What a run takes besides its plan: the code that the plan can only name, and where the run goes. */
export interface RunContext {
  /** For each search of a checker. */
  limits?: Partial<Limits>;
  /** By default ZooKeeper. */
  system?: System;
  workload?: string | Workload | SystemWorkload<unknown>;
  /** `all`, `clients` and `none` are names too. */
  nemeses?: (string | Nemesis)[];
  scenario?: LoadedScenario;
  /** Checkers of your own, besides those that judge every run. */
  checkers?: readonly Checker[];
  /** By default `store`. */
  store?: string;
  /** Ends the run early. What it has recorded is judged, and is then unknown at best. */
  signal?: AbortSignal;
  /** Once this resolves, a test's load ends as it would at its time limit. */
  enough?: Promise<unknown>;
  observer?: Observer;
  /** A bug of the catalog does not end a long run early. */
  allowKnown?: boolean;
}

export function findWorkload(workload: NonNullable<RunContext['workload']>): SystemWorkload<unknown> {
  return typeof workload === 'string' ? lookUp('workload', workload, workloads, ({ name }) => name) : workload;
}

/** `ofClients` are those that `clients` stands for in this run. `all` has them too. */
export function findNemeses(wanted: readonly (string | Nemesis)[], ofClients: string[] = []): Nemesis[] {
  const groups = [
    ...nemeses.map((nemesis) => ({ name: nemesis.name, members: [nemesis] })),
    { name: 'all', members: nemeses.filter(({ name, onlyByName }) => !onlyByName || ofClients.includes(name)) },
    { name: 'clients', members: nemeses.filter(({ name }) => ofClients.includes(name)) },
    { name: 'none', members: [] },
  ];
  const found = wanted.flatMap((nemesis) =>
    typeof nemesis === 'string' ? lookUp('nemesis', nemesis, groups, ({ name }) => name).members : [nemesis],
  );
  return [...new Set(found)];
}

/** The user's own item of that name, or else the name, which is then one of ours. */
export function ownOr<Item extends { name: string }>(
  name: string,
  given: readonly (string | Item | undefined)[] = [],
): string | Item {
  return given.find((own) => typeof own === 'object' && own.name === name) ?? name;
}

export function hasOwnCode({ system, workload, nemeses = [], checkers = [] }: RunContext): boolean {
  return checkers.length > 0 || [system, workload, ...nemeses].some((item) => typeof item === 'object');
}

/** Undefined for a user's own system that is not at hand. */
export function systemOf(plan: NewPlan, { system }: RunContext): System | undefined {
  if (isOpenSaf(plan.target)) return opensaf;
  return system ?? (plan.target.kind === 'system' ? undefined : zookeeper);
}
