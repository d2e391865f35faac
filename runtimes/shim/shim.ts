import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Ability, Runtime } from '../../harness/runtime.js';
import type { Launch } from '../../harness/target.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import { nodeFolder } from '../node-folder.js';
import { SHIM_LIBRARY } from './build.js';
import { Control } from './control.js';
import { undoUnsynced } from './power-loss.js';

type Environment = Record<string, string | undefined>;

/** What a process's environment needs for it to load the shim. `node` and `library` are folders as it sees them. */
export function shimEnvironment(folders: { node: string; library: string }, inherited: Environment): Environment {
  const before = (name: string, first: string): string => [first, inherited[name]].filter(Boolean).join(':');
  return {
    // LD_PRELOAD cannot hold a path with spaces.
    LD_LIBRARY_PATH: before('LD_LIBRARY_PATH', folders.library),
    LD_PRELOAD: before('LD_PRELOAD', SHIM_LIBRARY),
    ZOOQUAKE_NODE: folders.node,
    // With io_uring, Node's file operations would bypass the C library.
    UV_USE_IO_URING: '0',
  };
}

/** The shims of one run's nodes. Each keeps its files in `.shim/` in its node's folder, until the run ends. */
export class Shims {
  private readonly controls = new Map<NodeId, Control>();

  constructor(
    private readonly nodesFolder: string,
    private readonly abilities: Ability[],
  ) {}

  /** The abilities that were asked for, as members of a Runtime. */
  offer(isAlive: (node: NodeId) => boolean): Pick<Runtime, 'clocks' | 'disks'> {
    const all: Required<Pick<Runtime, 'clocks' | 'disks'>> = {
      clocks: { set: (node, setting) => this.control(node).setClock(setting) },
      disks: {
        add: (node, rule) => this.control(node).addRule(rule),
        loseUnsynced: async (node) => {
          if (isAlive(node)) throw new Error(`Node ${node} cannot lose its unsynced writes while it is alive.`);
          this.control(node);
          return undoUnsynced(join(nodeFolder(this.nodesFolder, node), 'data'), this.path(node, 'undo'));
        },
      },
    };
    return Object.fromEntries(Object.entries(all).filter(([name]) => this.abilities.includes(name as Ability)));
  }

  /** Readies a node's shim for its next life, or gives nothing if that life needs none. */
  prepare(node: NodeId, launch: Launch, confines: boolean): Control | undefined {
    if (!(confines || this.abilities.length > 0 || launch.clockOffsetMs || launch.redirects?.length)) return undefined;
    const journals = this.abilities.includes('disks');
    if (journals && !launch.filePrefixes) {
      throw new InputError(
        'Disk faults cannot strike this target, which does not say what its files are called.',
        'Have its `launch` give `filePrefixes`, or do without disk faults.',
      );
    }
    const control = this.control(node);
    control.prepare(launch, { confines, journals });
    // What an earlier life wrote counts as written back by now.
    rmSync(this.path(node, 'undo'), { recursive: true });
    mkdirSync(this.path(node, 'undo'));
    return control;
  }

  close(): void {
    for (const [node, control] of this.controls) {
      control.close();
      rmSync(this.path(node), { recursive: true, force: true });
    }
  }

  private path(node: NodeId, name = ''): string {
    return join(nodeFolder(this.nodesFolder, node), '.shim', name);
  }

  private control(node: NodeId): Control {
    let control = this.controls.get(node);
    if (!control) {
      mkdirSync(this.path(node, 'undo'), { recursive: true });
      control = new Control(this.path(node, 'control'));
      this.controls.set(node, control);
    }
    return control;
  }
}
