import {
  closeSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import type { NodeId } from '../../history/ids.js';
import { nodeFolder } from '../node-folder.js';
import { undoUnsynced } from './power-loss.js';

/** The file that one node's shim maps. */
export interface ControlFile {
  /** It takes effect before anything that is later done to the node, or sent to it. */
  write(position: number, bytes: Buffer): void;
  /** Says that this part will be read, in place of any other that begins there. */
  follow(position: number, length: number): void;
  read(position: number, length: number): Buffer;
  close(): void;
}

/** What the shims keep in `.shim/` in their nodes' folders, wherever those are. */
export interface ShimFiles {
  openControl(node: NodeId, size: number): ControlFile;
  clearJournals(node: NodeId): void;
  /** Gives the number of bytes that were lost. */
  undoUnsynced(node: NodeId, withinMs: number): Promise<number>;
  /** Whether the node has written to a file of its data whose name begins with one of these. */
  hasData(node: NodeId, prefixes: string[]): Promise<boolean>;
  remove(node: NodeId): void;
}

export class LocalShimFiles implements ShimFiles {
  constructor(private readonly nodesFolder: string) {}

  openControl(node: NodeId, size: number): ControlFile {
    mkdirSync(this.path(node, '.shim/undo'), { recursive: true });
    const descriptor = openSync(this.path(node, '.shim/control'), 'w+');
    ftruncateSync(descriptor, size);
    return {
      write: (position, bytes) => void writeSync(descriptor, bytes, 0, bytes.length, position),
      follow() {},
      read(position, length) {
        const bytes = Buffer.alloc(length);
        readSync(descriptor, bytes, 0, length, position);
        return bytes;
      },
      close: () => closeSync(descriptor),
    };
  }

  clearJournals(node: NodeId): void {
    rmSync(this.path(node, '.shim/undo'), { recursive: true });
    mkdirSync(this.path(node, '.shim/undo'));
  }

  async undoUnsynced(node: NodeId, withinMs: number): Promise<number> {
    return undoUnsynced(this.path(node, 'data'), this.path(node, '.shim/undo'), withinMs);
  }

  async hasData(node: NodeId, prefixes: string[]): Promise<boolean> {
    return readdirSync(this.path(node, 'data'), { recursive: true, encoding: 'utf8' })
      .filter((name) => prefixes.some((prefix) => basename(name).startsWith(prefix)))
      .map((name) => statSync(this.path(node, `data/${name}`)))
      .some((stats) => stats.isFile() && stats.size > 0);
  }

  remove(node: NodeId): void {
    rmSync(this.path(node, '.shim'), { recursive: true, force: true });
  }

  private path(node: NodeId, name: string): string {
    return join(nodeFolder(this.nodesFolder, node), name);
  }
}
