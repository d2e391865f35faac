import type { CallReader } from '../history/history-builder.js';
import type { NodeId } from '../history/ids.js';
import type { NewPlan } from '../history/plan.js';
import type { Cluster } from './cluster.js';
import type { Wire } from './net.js';
import type { Package } from './package.js';
import type { Run } from './run.js';
import type { Settings, Target } from './target.js';

/** What a system's clients are made from. */
export interface ClientsContext extends Pick<Run, 'time' | 'random' | 'recorder' | 'capabilities'> {
  cluster: Pick<Cluster, 'net' | 'nodes' | 'timing'>;
  running?: Target['running'];
}

/** Makes a run's clients. */
export interface ClientSource<C> {
  /** `library` is that of the workload, if it names one. `root` is where in the data the client works. */
  make(name: string, options?: { library?: string; root?: string }): C;
  /** Ends a client's work with the ensemble, and waits for that. */
  release?(client: C): Promise<unknown>;
  /** Drops every connection at once, as the run ends. */
  abandonAll?(): void;
}

export interface Preparation {
  signal?: AbortSignal;
  /** Hears of slow work, such as a download. */
  progress?: (text: string) => void;
}

/** A kind of system to test. ZooKeeper is one, and `examples/etcd` shows another. */
export interface System<C = unknown, S extends ClientSource<C> = ClientSource<C>> {
  name: string;
  /** Gets ready the software that the plan names. What is missing or mistyped is an InputError. */
  target(plan: NewPlan, context: Preparation): Target | Promise<Target>;
  /** What the nodes get, where that is more than the plan's own `settings`. */
  settings?(plan: NewPlan): Settings;
  clients(context: ClientsContext): S;
  /** Whether a write through this node succeeds now. A node can claim a role before it takes writes. */
  takesWrites(client: C, node: NodeId): Promise<boolean>;
  /** How the net reads its packets. With `isDynamic`, members change by `reconfig`. */
  wire?(context: Pick<Run, 'capabilities' | 'recorder'> & { isDynamic: boolean }): Wire;
  /** Reads its clients' requests back from a history. With `isHeldWhole` no call is ever forgotten, so keep them small. */
  callReader?(isHeldWhole?: boolean): CallReader;
  /** The packages that every run of it has, such as the one that compares replicas. */
  standing?(plan: NewPlan): Package<Run<S>>[];
}
