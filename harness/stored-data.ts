import type { NodeId } from '../history/ids.js';
import type { FileRole } from '../history/notes.js';
import type { Recorder } from './recorder.js';
import type { DataFile, FileDamage, NodeData } from './runtime.js';
import type { Launch } from './target.js';

export interface StoredFile extends DataFile {
  name: string;
  role?: FileRole;
}

/** What nodes keep on their disks, as accidents and operators reach it while a node is down. */
export class StoredData {
  private readonly launches = new Map<NodeId, Launch>();
  private readonly damaged = new Set<NodeId>();

  constructor(
    private readonly data: NodeData,
    private readonly recorder: Recorder,
  ) {}

  /** Hears of each start, since the launch says what the node's files are called. */
  launched(node: NodeId, launch: Launch): void {
    this.launches.set(node, launch);
  }

  /** Whether it has lost part of its data since it last had none. It may then end at any time, rather than use the rest. */
  isDamaged(node: NodeId): boolean {
    return this.damaged.has(node);
  }

  /** The files that the server itself wrote. */
  async list(node: NodeId): Promise<StoredFile[]> {
    const { files = {}, filePrefixes = {} } = this.launches.get(node) ?? {};
    const roles = Object.keys(filePrefixes) as FileRole[];
    const own = (await this.data.list(node)).filter(({ path }) => !(`data/${path}` in files));
    return own.map((file) => {
      const name = file.path.slice(file.path.lastIndexOf('/') + 1);
      return { ...file, name, role: roles.find((role) => filePrefixes[role]?.some((start) => name.startsWith(start))) };
    });
  }

  /** Gives what was done, in words, unless it changed nothing. */
  async damage(node: NodeId, file: StoredFile, damage: FileDamage): Promise<string | undefined> {
    if (!(await this.data.damage(node, file.path, damage))) return undefined;
    this.damaged.add(node);
    return this.note(node, describeDamage(file, damage), 'damage', file.name);
  }

  /** Removes all of a node's files, or those that are chosen. Gives what was done, in words, unless there were none. */
  async wipe(node: NodeId, isLost = (_: StoredFile): boolean => true): Promise<string | undefined> {
    const files = await this.list(node);
    const lost = files.filter(isLost);
    for (const { path } of lost) await this.data.damage(node, path, { kind: 'remove' });
    if (lost.length === files.length) this.damaged.delete(node);
    if (lost.length === 0) return undefined;
    if (lost.length === files.length) return this.note(node, 'removed all data', 'nothing');
    this.damaged.add(node);
    const kept = [...new Set(files.flatMap((file) => (file.role && !isLost(file) ? `${file.role}s` : [])))];
    return this.note(node, `removed all but the ${kept.join(' and ') || 'lesser files'}`, 'damage');
  }

  private note(node: NodeId, description: string, leaves: 'damage' | 'nothing', file?: string): string {
    this.recorder.rule({ on: 'disk', node, description, leaves, file })();
    return description;
  }
}

function describeDamage({ name, length }: StoredFile, damage: FileDamage): string {
  switch (damage.kind) {
    case 'flip':
      return `flipped bit ${damage.bit} of byte ${damage.at} in ${name} (${length} bytes)`;
    case 'zero':
      return `zeroed ${Math.min(damage.length, length - damage.at)} bytes from byte ${damage.at} in ${name} (${length} bytes)`;
    case 'cut':
      return `cut ${name} from ${length} bytes to ${damage.at}`;
    case 'remove':
      return `removed ${name}`;
  }
}
