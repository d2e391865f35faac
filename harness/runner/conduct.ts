import type { Event } from '../../history/event.js';
import { ASSUMED_CAPABILITIES, type Capability } from '../../history/notes.js';
import { Clients } from '../client/clients.js';
import { Cluster } from '../cluster.js';
import type { Env } from '../env.js';
import { Links } from '../links/links.js';
import type { StartProgram } from '../program.js';
import { Recorder } from '../recorder.js';
import { Roster } from '../roster.js';
import type { Runtime } from '../runtime.js';
import type { Settings, Target } from '../target.js';
import { Time } from '../time.js';
import { Trouble } from '../trouble.js';
import { conclude } from './conclude.js';
import { noteStalls, watchRoles } from './monitors.js';
import { USUAL_LOGIN } from './probes.js';
import type { Driver, Run } from './run.js';

export interface RunSetup {
  env: Env;
  runtime: Runtime;
  startProgram?: StartProgram;
  target: Target;
  /** How many vote at first. */
  nodes: number;
  observers?: number;
  /** What holds for the whole run, where that is less than the first target offers. */
  capabilities?: Capability[];
  inDoubt?: Capability[];
  /** The settings under which a correct server may turn clients away. */
  limits?: string[];
  settings: Settings;
  signal: AbortSignal;
  onEvent(event: Event): void;
}

const ROOT = '/zooquake';
const SPARE_NODES = 3;

function assemble(setup: RunSetup, { trace, changesMembers = false }: Driver, time: Time): Run {
  const { env, runtime, target, settings } = setup;
  const { capabilities = target.capabilities, nodes: voters, observers = 0 } = setup;
  const isDynamic = changesMembers && capabilities.includes('reconfig');
  const recorder = new Recorder(env.clock, setup.onEvent);
  const readsPeerPackets = capabilities.includes('zab-packets');
  const links = new Links({
    env,
    recorder,
    host: runtime.proxyHost,
    readsPeerPackets,
    hasStandInAddresses: isDynamic,
    trace,
  });
  const size = { voters, observers, spares: changesMembers ? SPARE_NODES : 0 };
  const roster = new Roster(size, (members) => recorder.note('members', members));
  const cluster = new Cluster({ env, time, runtime, links, recorder, roster, isDynamic, target, settings });
  const clients = new Clients({
    time,
    random: env.random.fork('clients'),
    recorder,
    cluster,
    capabilities,
    root: ROOT,
    chroot: runtime.foreign?.subtree,
  });
  return {
    time,
    random: env.random,
    recorder,
    cluster,
    clients,
    capabilities: [...capabilities, ...ASSUMED_CAPABILITIES],
    inDoubt: setup.inDoubt ?? [],
    login: USUAL_LOGIN,
    startProgram: setup.startProgram,
    foreign: runtime.foreign,
  };
}

/**
 * Carries out one run: set up, drive, heal, settle, and read every replica. It judges nothing, and leaves nothing but
 * events. When `signal` aborts it stops the nodes and returns, and the history has no end.
 */
export async function conduct(setup: RunSetup, driver: Driver): Promise<void> {
  await new Time(setup.env.clock, setup.signal).scope(async (time, stop) => {
    const run = assemble(setup, driver, time);
    const { recorder, cluster, clients, foreign } = run;
    const { timing, nodes } = cluster;
    // Only a move to a second server can show that another's ensemble has no local sessions.
    const localSessions =
      (foreign ? nodes.length === 1 : setup.settings.localSessionsEnabled?.toLowerCase() === 'true') || undefined;
    const limits = setup.limits?.length ? setup.limits : undefined;
    recorder.note('start', { capabilities: [...run.capabilities], timing, nodes, localSessions, foreign, limits });
    const { voters, observers } = cluster.roster;
    if (observers.length > 0) recorder.note('members', { voters: [...voters], observers: [...observers] });
    const monitors = Promise.all([noteStalls(run), watchRoles(run)].map((task) => time.untilStopped(task)));
    try {
      recorder.note('phase', { name: 'setup' });
      await time.untilStopped(driveAndConclude(run, driver));
    } finally {
      stop();
      recorder.close();
      clients.abandonAll();
      await Promise.all([run.program?.stop(), setup.runtime.close()]);
      await cluster.links.close();
      await monitors;
    }
  });
}

async function driveAndConclude(run: Run, driver: Driver): Promise<void> {
  const noteTrouble = (error: unknown): void => {
    if (!(error instanceof Trouble)) throw error;
    run.recorder.note('trouble', error.note);
  };
  await driver.drive(run).catch(noteTrouble);
  // What went wrong may have left a violation behind, and that outranks the trouble.
  if (run.formationMs !== undefined) await conclude(run).catch(noteTrouble);
  run.time.signal.throwIfAborted();
  run.recorder.note('end', {});
}
