import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../harness/env.js';
import { Random } from '../harness/random.js';
import type { Runtime } from '../harness/runtime.js';
import type { NodeId } from '../history/ids.js';
import { InputError } from '../history/input-error.js';
import { logFileOf, nodeFolder, writeLaunchFiles } from '../runtimes/node-folder.js';
import { ProxyNet } from '../runtimes/proxy/proxy-net.js';
import type { Parts } from '../server/core/server.js';
import { VirtualDiskRule } from './disk-rules.js';
import { Machine } from './machine.js';
import { VirtualNetwork } from './network.js';
import { Scheduler } from './scheduler.js';

export interface SimulationOptions {
  seed: number;
  /** What every node's server is built from; by default the correct parts. */
  serverParts?: Parts;
  /** A run's `nodes/` folder, which gets each node's files when the runtime closes. Without it, nothing is written. */
  folder?: string;
}

function store(folder: string, { launchFiles, log, volume }: Machine): void {
  try {
    writeLaunchFiles(folder, { files: launchFiles });
    writeFileSync(logFileOf(folder), log.map((line) => `${line}\n`).join(''));
    for (const [name, content] of volume.files) writeFileSync(join(folder, 'data', name), content.bytes());
  } catch (error) {
    throw new InputError(
      `Cannot write to ${folder}: ${(error as Error).message}`,
      'Make room, or give another --store.',
    );
  }
}

/** A world in which all that happens follows from the seed, and a runtime that runs our own server in it. */
export function openSimulation({ seed, serverParts, folder }: SimulationOptions): { env: Env; runtime: Runtime } {
  const scheduler = new Scheduler();
  const random = new Random(seed);
  const network = new VirtualNetwork(scheduler, random.fork('network'));
  const machines = new Map<NodeId, Machine>();
  const machineOf = (node: NodeId): Machine => {
    const machine =
      machines.get(node) ?? new Machine(node, { scheduler, network, random: random.fork(`n${node}`), serverParts });
    machines.set(node, machine);
    return machine;
  };
  let isClosed = false;
  const runtime: Runtime = {
    openNet: (options) => new ProxyNet(options),
    place: async (node) => ({ folder: machineOf(node).folder, listen: machineOf(node).listen }),
    async start(node, launch) {
      if (isClosed) throw new Error('The runtime is closed.');
      return machineOf(node).start(launch);
    },
    clocks: { set: (node, setting) => machineOf(node).wallClock.set(setting) },
    disks: {
      add: (node, rule) => new VirtualDiskRule(rule, machineOf(node).diskRules),
      loseUnsynced: async (node, withinMs) => machineOf(node).losePower(withinMs),
    },
    data: {
      list: async (node) => machineOf(node).volume.list(),
      damage: async (node, path, damage) => machineOf(node).volume.damage(path, damage),
    },
    async close() {
      isClosed = true;
      for (const machine of machines.values()) machine.shutDown();
      if (folder !== undefined) for (const [node, machine] of machines) store(nodeFolder(folder, node), machine);
    },
  };
  return { env: { clock: scheduler, random, network }, runtime };
}
