import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../harness/env.js';
import type { Ability, NodeData, RunningNode, Runtime } from '../harness/runtime.js';
import type { Launch } from '../harness/target.js';
import type { NodeId } from '../history/ids.js';
import { localData } from './node-data.js';
import { nodeFolder, writeLaunchFiles } from './node-folder.js';
import { buildShim } from './shim/build.js';
import type { Control } from './shim/control.js';
import { LocalShimFiles, type ShimFiles } from './shim/files.js';
import { proveByListening } from './shim/proof.js';
import { Shims } from './shim/shim.js';

export interface RuntimeOptions {
  /** The run's `nodes/` folder. */
  folder: string;
  /** Gives log lines their time. */
  clock: Clock;
  abilities: Ability[];
}

/** How long a node may take to end when it is asked to. */
export const STOP_GRACE_MS = 3000;

/** What differs between real runtimes. */
export interface Host extends Pick<Runtime, 'openNet' | 'place' | 'takenPort' | 'dial'> {
  /** Whether a node that binds every interface is out of other machines' reach all the same. */
  isolates: boolean;
  /** Both are set if the nodes' folders are not on this machine. */
  shimFiles?: ShimFiles;
  data?: NodeData;
  /** The node's files are written. If `shimFolder` is given, the node must be made to load the shim in it. */
  start(node: NodeId, launch: Launch, shimFolder?: string): Promise<RunningNode>;
  /** Every node has ended. */
  close(): Promise<void>;
}

/** A server may listen only once its peers run, so a start waits no longer than this for proof of the shim. */
const PROOF_PATIENCE_MS = 10_000;

/** What real runtimes share: the nodes' folders, the shim, and ending every node that was started. */
export async function runtimeOn(
  openHost: () => Promise<Host>,
  { folder, abilities }: RuntimeOptions,
  findShim: () => Promise<string> = buildShim,
): Promise<Runtime> {
  let shimFolder = abilities.length > 0 ? findShim() : undefined;
  await shimFolder;
  const host = await openHost();
  const shims = new Shims(host.shimFiles ?? new LocalShimFiles(folder), abilities);
  const lives = new Map<NodeId, Promise<RunningNode>>();
  const provenToLoadShim = new Set<string>();
  /** It may come after the start has been given out. The run then meets it when it starts the killed node again. */
  let refusal: unknown;
  let closed: Promise<void> | undefined;

  async function begin(node: NodeId, launch: Launch, control?: Control): Promise<RunningNode> {
    if (control) shimFolder ??= findShim();
    return host.start(node, launch, control && (await shimFolder));
  }

  async function start(node: NodeId, launch: Launch): Promise<RunningNode> {
    if (closed) throw new Error('The runtime is closed.');
    if (refusal) throw refusal;
    if (lives.has(node)) throw new Error(`Node ${node} is running already.`);
    writeLaunchFiles(nodeFolder(folder, node), launch);
    const control = shims.prepare(node, launch, Boolean(launch.bindsEveryInterface) && !host.isolates);
    const starting = begin(node, launch, control);
    const forget = (): void => void lives.delete(node);
    lives.set(node, starting);
    starting.then((life) => life.ended.then(forget), forget);
    const life = await starting;

    const program = launch.container ? `${launch.command} of the image ${launch.container.image}` : launch.command;
    if (!control || provenToLoadShim.has(program)) return life;
    const proof = proveByListening(life, control, program, host.dial).then(
      (has) => has && provenToLoadShim.add(program),
    );
    if ((await Promise.race([proof, sleep(PROOF_PATIENCE_MS, 'late', { ref: false })])) === 'late')
      proof.catch((error) => {
        refusal = error;
      });
    return life;
  }

  async function close(): Promise<void> {
    await Promise.allSettled([...lives.values()].map(async (life) => (await life).kill()));
    shims.close();
    await host.close();
  }

  return {
    openNet: host.openNet,
    place: (node) => host.place(node),
    takenPort: host.takenPort,
    dial: host.dial,
    data: host.data ?? localData(folder),
    start,
    ...shims.offer((node) => lives.has(node)),
    close() {
      closed ??= close();
      return closed;
    },
  };
}
