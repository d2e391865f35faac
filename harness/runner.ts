import type { Event } from '../history/event.js';
import type { NodeId } from '../history/ids.js';
import type { StartNote } from '../history/notes.js';
import { Cluster } from './cluster.js';
import type { Env } from './env.js';
import { noteStalls, watchRoles } from './monitors.js';
import type { Occasion } from './package.js';
import { inTurn, Load } from './package.js';
import { Recorder } from './recorder.js';
import { Roster } from './roster.js';
import type { Run } from './run.js';
import type { Runtime } from './runtime.js';
import { recover } from './serving.js';
import type { System } from './system.js';
import type { Settings, Target } from './target.js';
import { Time } from './time.js';
import { Trouble } from './trouble.js';

export interface RunSetup extends Pick<Run, 'packages' | 'folder'> {
  env: Env;
  runtime: Runtime;
  system: System;
  target: Target;
  /** How many vote at first. */
  nodes: number;
  observers?: number;
  settings: Settings;
  signal: AbortSignal;
  onEvent(event: Event): void;
}

const SPARE_NODES = 3;
/** Abandoned sessions are still expiring then, so the data may never rest. The final round does not depend on it. */
const QUIET_PATIENCE_TICKS = 3;
const FINAL_PATIENCE_TICKS = 75;

/**
 * Carries out one run: set up, load, heal, settle, and read every replica. It judges nothing, and leaves nothing but
 * events. When `signal` aborts it stops the nodes and returns, and the history has no end.
 */
export async function conduct(setup: RunSetup): Promise<void> {
  await new Time(setup.env.clock, setup.signal).scope(async (time, stop) => {
    const run = await assemble(setup, time).catch(async (error) => {
      await setup.runtime.close();
      throw error;
    });
    const monitors = Promise.all([noteStalls(run), watchRoles(run)].map((task) => time.untilStopped(task)));
    try {
      await time.untilStopped(perform(run));
    } finally {
      stop();
      run.recorder.close();
      run.clients.abandonAll?.();
      const closing = [...run.packages.map((each) => each.close?.()), setup.runtime.close()];
      await Promise.all(closing).finally(() => run.cluster.net.close());
      await monitors;
    }
  });
}

/** It calls the system's own code, which may be a user's and may throw. */
async function assemble(setup: RunSetup, time: Time): Promise<Run> {
  const { env, runtime, system, target, settings, packages, folder, nodes: voters, observers = 0 } = setup;
  const { capabilities, running } = target;
  const changesMembers = packages.some(({ needs }) => needs?.includes('membership'));
  const isDynamic = changesMembers && capabilities.includes('reconfig');
  const recorder = new Recorder(env.clock, setup.onEvent);
  const wire = system.wire?.({ capabilities, isDynamic, recorder });
  const net = runtime.openNet({ env, recorder, wire, intercept: target.access?.intercept });
  const size = { voters, observers, spares: changesMembers ? SPARE_NODES : 0 };
  const roster = new Roster(size, (members) => recorder.note('members', members));
  const cluster = new Cluster({ env, time, runtime, net, recorder, roster, isDynamic, target, settings });
  const shared = { time, recorder, cluster, capabilities, running };
  const clients = system.clients({ ...shared, random: env.random.fork('clients') });
  return { ...shared, random: env.random, system, clients, packages, folder };
}

async function perform(run: Run): Promise<void> {
  const { recorder, cluster, time } = run;
  const start: StartNote = { capabilities: [...run.capabilities], timing: cluster.timing, nodes: cluster.nodes };
  await inTurn(run, async (each) => Object.assign(start, await each.open?.(run)));
  recorder.note('start', start);
  run.capabilities = start.capabilities;
  const { voters, observers } = cluster.roster;
  if (observers.length > 0) recorder.note('members', { voters: [...voters], observers: [...observers] });

  let isHealing = false;
  const beginHealing = (): void => {
    if (!isHealing && run.formationMs !== undefined) recorder.note('phase', { name: 'heal' });
    isHealing = true;
  };
  const noteTrouble = (error: unknown): void => {
    if (!(error instanceof Trouble)) throw error;
    recorder.note('trouble', error.note);
  };
  await setUpAndLoad(run, beginHealing).catch(noteTrouble);
  // What went wrong may have left a violation behind, and that outranks the trouble.
  beginHealing();
  if (run.formationMs !== undefined) await conclude(run).catch(noteTrouble);
  time.signal.throwIfAborted();
  recorder.note('end', {});
}

async function setUpAndLoad(run: Run, onStop: () => void): Promise<void> {
  run.recorder.note('phase', { name: 'setup' });
  await inTurn(run, (each) => each.setUp?.(run));
  run.cluster.writeBack();
  run.recorder.note('phase', { name: 'load' });
  await run.time.scope(async (time, stopTasks) => {
    const load = new Load(run, time, () => {
      onStop();
      stopTasks();
    });
    const tasks = run.packages.flatMap((each) => each.run?.(run, load) ?? []);
    tasks.push(inTurn(run, (each) => each.last?.(run, load)).then(load.stop));
    await Promise.all(tasks.map((task) => time.untilStopped(task)));
  });
  run.time.signal.throwIfAborted();
}

/** Heals, lets things settle, and reads each replica before and after it is restarted. */
async function conclude(run: Run): Promise<void> {
  const { recorder, cluster } = run;
  const audit = (nodes: NodeId[], occasion: Occasion, ticks: number): Promise<void> =>
    inTurn(run, (each) => each.audit?.(run, nodes, occasion, ticks * cluster.timing.tickMs));
  await cluster.heal();
  const serving = await recover(run, cluster.nodes);
  await inTurn(run, (each) => each.finish?.(run));
  if (serving.length === 0) return;
  // A trace of all packets would fill up with the reads of the replicas.
  if (cluster.net.packets) cluster.net.packets.trace = 'moments';
  await audit(serving, 'quiet', QUIET_PATIENCE_TICKS);
  recorder.note('phase', { name: 'settle' });
  await inTurn(run, (each) => each.settle?.(run, serving));
  recorder.note('phase', { name: 'final' });
  await audit(serving, 'final', FINAL_PATIENCE_TICKS);
  if (run.running || serving.length < cluster.nodes.length) return;
  const restarted = await restartEach(run);
  if (restarted.length > 0) await audit(restarted, 'restarted', FINAL_PATIENCE_TICKS);
}

/** A replica can be right in memory and wrong on disk. One at a time, so that no election gives cause for a snapshot. */
async function restartEach(run: Run): Promise<NodeId[]> {
  const { cluster } = run;
  const leader = await cluster.leader();
  for (const node of cluster.nodes.toSorted((a, b) => Number(a === leader) - Number(b === leader))) {
    await cluster.kill(node);
    await cluster.start(node);
    if (!(await recover(run, [node])).includes(node)) break;
  }
  return recover(run, cluster.nodes);
}
