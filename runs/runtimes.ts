import { resolve } from 'node:path';
import { parseConnectString } from '../harness/connect/connect-string.js';
import type { Env } from '../harness/env.js';
import type { StartProgram } from '../harness/program.js';
import type { Ability, Runtime } from '../harness/runtime.js';
import { openForeignRuntime } from '../harness/runtimes/foreign.js';
import type { RuntimeOptions } from '../harness/runtimes/host.js';
import { realEnv } from '../harness/runtimes/real-env.js';
import type { Plan } from '../history/plan.js';
import { RUN_FILES } from '../history/run-files.js';
import { findDefect } from './targets.js';

/** Where a run takes place. The caller must close the runtime. */
export interface World {
  env: Env;
  runtime: Runtime;
  startProgram?: StartProgram;
}

/** The caller must close it. */
export async function openRuntime(name: 'process' | 'container', options: RuntimeOptions): Promise<Runtime> {
  if (name === 'process') return (await import('../harness/runtimes/process.js')).openProcessRuntime(options);
  return (await import('../harness/runtimes/container/runtime.js')).openContainerRuntime(options);
}

/** Without a `folder` for the nodes' files, it writes nothing. */
export async function openSimulatedWorld({ seed, target }: Plan, folder?: string): Promise<World> {
  const defect = target.kind === 'builtin' && target.defect !== undefined && (await findDefect(target.defect));
  const serverParts = defect ? (await import('../server/defects/index.js')).partsWith(defect.name) : undefined;
  return (await import('../simulation/index.js')).openSimulation({ seed, serverParts, folder });
}

export async function openWorld(plan: Plan, runFolder: string, abilities: Ability[]): Promise<World> {
  const folder = resolve(runFolder, RUN_FILES.nodes);
  if (plan.runtime === 'simulation') return openSimulatedWorld(plan, folder);
  const env = realEnv(plan.seed);
  if (plan.target.kind === 'connect')
    return { env, runtime: await openForeignRuntime(env, parseConnectString(plan.target.addresses)) };
  const startProgram = (await import('../harness/runtimes/program.js')).programStarter(runFolder, env.clock);
  return { env, startProgram, runtime: await openRuntime(plan.runtime, { folder, abilities, clock: env.clock }) };
}
