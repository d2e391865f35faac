import { type Ability, type Runtime, WRITE_BACK_MS } from '../../harness/runtime.js';
import type { Launch } from '../../harness/target.js';
import { Trouble } from '../../harness/trouble.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import { SHIM_LIBRARY } from './build.js';
import { Control } from './control.js';
import type { ShimFiles } from './files.js';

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
  private readonly logPrefixes = new Map<NodeId, string[]>();

  constructor(
    private readonly files: ShimFiles,
    private readonly abilities: Ability[],
  ) {}

  /** The abilities that were asked for, as members of a Runtime. */
  offer(isAlive: (node: NodeId) => boolean): Pick<Runtime, 'clocks' | 'disks'> {
    const all: Required<Pick<Runtime, 'clocks' | 'disks'>> = {
      clocks: { set: (node, setting) => this.control(node).setClock(setting) },
      disks: {
        add: (node, rule) => this.control(node).addRule(rule),
        loseUnsynced: async (node, withinMs = WRITE_BACK_MS) => {
          if (isAlive(node)) throw new Error(`Node ${node} cannot lose its unsynced writes while it is alive.`);
          await this.proveSeesWrites(node);
          return this.files.undoUnsynced(node, Math.min(withinMs, WRITE_BACK_MS));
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
    this.files.clearJournals(node);
    this.logPrefixes.set(node, launch.filePrefixes?.log ?? []);
    return control;
  }

  close(): void {
    for (const [node, control] of this.controls) {
      control.close();
      this.files.remove(node);
    }
  }

  /** A rule that strikes nothing does not count as landed. But a power loss with nothing to undo would. */
  private async proveSeesWrites(node: NodeId): Promise<void> {
    if (this.control(node).hasSeenLogWrite() || !(await this.files.hasData(node, this.logPrefixes.get(node) ?? [])))
      return;
    throw new Trouble({
      cause: `Node ${node} writes its log in a way that the shim does not see, so no disk fault can strike it.`,
      nextStep: 'Test it without disk faults. They need a server that writes through the C library, and not by mmap.',
    });
  }

  private control(node: NodeId): Control {
    let control = this.controls.get(node);
    if (!control) {
      control = new Control((size) => this.files.openControl(node, size));
      this.controls.set(node, control);
    }
    return control;
  }
}
