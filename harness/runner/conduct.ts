import type { Event } from '../../history/event.js';
import type { NodeId } from '../../history/ids.js';
import { Clients } from '../client/clients.js';
import { Cluster } from '../cluster.js';
import type { Env } from '../env.js';
import { Links } from '../links/links.js';
import type { TraceLevel } from '../links/trace.js';
import { Recorder } from '../recorder.js';
import type { Runtime } from '../runtime.js';
import type { Settings, Target } from '../target.js';
import { Time } from '../time.js';
import { Trouble } from '../trouble.js';
import { conclude } from './conclude.js';
import { noteStalls, watchRoles } from './monitors.js';
import type { Driver, Run } from './run.js';

export interface RunSetup {
  env: Env;
  runtime: Runtime;
  target: Target;
  nodes: number;
  settings: Settings;
  signal: AbortSignal;
  onEvent(event: Event): void;
}

const ROOT = '/zooquake';

function assemble(setup: RunSetup, trace: TraceLevel, time: Time): Run {
  const { env, runtime, target, settings } = setup;
  const { capabilities } = target;
  const recorder = new Recorder(env.clock, setup.onEvent);
  const readsPeerPackets = capabilities.includes('zab-packets');
  const links = new Links({ env, recorder, host: runtime.proxyHost, readsPeerPackets, trace });
  const nodes = Array.from({ length: setup.nodes }, (_, at): NodeId => at + 1);
  const cluster = new Cluster({ env, time, runtime, links, recorder, nodes, target, settings });
  const clients = new Clients({
    time,
    random: env.random.fork('clients'),
    recorder,
    cluster,
    capabilities,
    root: ROOT,
  });
  return { time, random: env.random, recorder, cluster, clients, capabilities };
}

/**
 * Carries out one run: set up, drive, heal, settle, and read every replica. It judges nothing, and leaves nothing but
 * events. When `signal` aborts it stops the nodes and returns, and the history has no end.
 */
export async function conduct(setup: RunSetup, driver: Driver): Promise<void> {
  await new Time(setup.env.clock, setup.signal).scope(async (time, stop) => {
    const run = assemble(setup, driver.trace, time);
    const { recorder, cluster, clients } = run;
    recorder.note('start', { capabilities: [...run.capabilities], timing: cluster.timing, nodes: cluster.nodes });
    const monitors = Promise.all([noteStalls(run), watchRoles(run)].map((task) => time.untilStopped(task)));
    try {
      recorder.note('phase', { name: 'setup' });
      await time.untilStopped(driveAndConclude(run, driver));
    } finally {
      stop();
      recorder.close();
      clients.abandonAll();
      await setup.runtime.close();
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
