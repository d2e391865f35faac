import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Clock } from '../env.js';
import type { Ability, RunningNode, Runtime } from '../runtime.js';
import { Guard } from './guard.js';
import { nodeFolder, writeLaunchFiles } from './node-folder.js';
import { LOOPBACK, Ports } from './ports.js';
import { startProcess } from './process-node.js';

export interface RuntimeOptions {
  /** The run's `nodes/` folder. */
  folder: string;
  /** Gives log lines their time. */
  clock: Clock;
  abilities: Ability[];
}

/** Each node is a process of this machine, on loopback. */
export async function openProcessRuntime({ folder, clock, abilities }: RuntimeOptions): Promise<Runtime> {
  const noShim = new InputError('Clock and disk faults, and releases up to 3.4.5, need the shim.', 'Do without them.');
  if (abilities.length > 0) throw noShim;
  const guard = new Guard();
  const ports = new Ports();
  const places = new Map<NodeId, RunningNode['dial']>();
  const lives = new Map<NodeId, Omit<RunningNode, 'dial'>>();
  return {
    proxyHost: LOOPBACK,
    async place(node) {
      const listen = await ports.assign(node);
      places.set(node, listen);
      return { folder: nodeFolder(folder, node), listen };
    },
    async start(node, launch) {
      const dial = places.get(node);
      if (!dial) throw new Error(`Node ${node} was started before it was placed.`);
      if (launch.bindsEveryInterface || launch.clockOffsetMs) throw noShim;
      writeLaunchFiles(nodeFolder(folder, node), launch);
      const life = await startProcess(launch, { folder: nodeFolder(folder, node), clock, guard });
      lives.set(node, life);
      return { ...life, dial };
    },
    async close() {
      await Promise.all([...lives.values()].map((life) => life.kill()));
      await guard.close();
      ports.release();
    },
  };
}
