import { resolve } from 'node:path';
import type { Env } from '../harness/env.js';
import type { Need } from '../harness/package.js';
import type { Ability, Runtime } from '../harness/runtime.js';
import type { Target } from '../harness/target.js';
import type { Plan, RuntimeName } from '../history/plan.js';
import { RUN_FILES } from '../history/run-files.js';
import type { RuntimeOptions } from '../runtimes/host.js';
import { realEnv } from '../runtimes/real-env.js';
import { findDefect } from '../systems/zookeeper/targets/resolve.js';

/** Where a run takes place. The caller must close the runtime. */
export interface World {
  env: Env;
  runtime: Runtime;
}

export function abilitiesFor(runtime: RuntimeName, { running, sharesAddresses }: Partial<Target> = {}): Ability[] {
  if (running) return [];
  if (runtime === 'namespace') return ['clocks', 'disks', 'peer-links', 'addresses'];
  return sharesAddresses ? ['clocks', 'disks', 'proxy'] : ['clocks', 'disks', 'proxy', 'peer-links'];
}

/** Why a runtime cannot meet this need on any target, and what to do, if that is so. */
export function whyNotOn(runtime: RuntimeName, need: Need): { cause: string; nextStep: string } | undefined {
  const abilities: Need[] = abilitiesFor(runtime);
  if (abilities.includes(need)) return undefined;
  if (need === 'addresses') {
    return { cause: 'needs nodes with addresses of their own', nextStep: 'Give --runtime namespace.' };
  }
  const cause = 'needs the proxy between its nodes, which in namespaces dial each other directly';
  return need === 'proxy' ? { cause, nextStep: 'Give --runtime process, or choose other faults.' } : undefined;
}

/** The caller must close it. */
export async function openRuntime(name: Exclude<RuntimeName, 'simulation'>, options: RuntimeOptions): Promise<Runtime> {
  if (name === 'process') return (await import('../runtimes/process.js')).openProcessRuntime(options);
  if (name === 'namespace') return (await import('../runtimes/namespace/runtime.js')).openNamespaceRuntime(options);
  return (await import('../runtimes/container/runtime.js')).openContainerRuntime(options);
}

/** Only a simulation can do without a `runFolder`, and then writes nothing. */
export async function openWorld({ runtime, seed, target }: Plan, needs: Need[], runFolder?: string): Promise<World> {
  const folder = runFolder && resolve(runFolder, RUN_FILES.nodes);
  if (runtime === 'simulation') {
    const defect = target.kind === 'builtin' && target.defect !== undefined && (await findDefect(target.defect));
    const serverParts = defect ? (await import('../server/defects/index.js')).partsWith(defect.name) : undefined;
    return (await import('../simulation/index.js')).openSimulation({ seed, serverParts, folder });
  }
  if (!folder) throw new TypeError('Real nodes need a folder');
  const env = realEnv(seed);
  const abilities = needs.filter((need) => need === 'clocks' || need === 'disks');
  return { env, runtime: await openRuntime(runtime, { folder, abilities, clock: env.clock }) };
}
