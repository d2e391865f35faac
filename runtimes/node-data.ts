import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { FileDamage, NodeData } from '../harness/runtime.js';
import type { NodeId } from '../history/ids.js';
import { nodeFolder } from './node-folder.js';

export function unpaddedLength(bytes: Buffer): number {
  let { length } = bytes;
  while (length > 0 && bytes[length - 1] === 0) length--;
  return length;
}

/** What is left of a file's bytes, in a copy. */
export function afterDamage(bytes: Buffer, damage: Exclude<FileDamage, { kind: 'remove' }>): Buffer {
  const copy = Buffer.from(bytes);
  if (damage.kind === 'cut') return copy.subarray(0, damage.at);
  const part = copy.subarray(damage.at, damage.at + (damage.kind === 'zero' ? damage.length : 1));
  part.set(part.map((byte) => (damage.kind === 'zero' ? 0 : byte ^ (1 << damage.bit))));
  return copy;
}

/** The data of nodes whose folders are on this machine. */
export function localData(nodesFolder: string): NodeData {
  const folderOf = (node: NodeId): string => join(nodeFolder(nodesFolder, node), 'data');
  return {
    list: async (node) =>
      readdirSync(folderOf(node), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => join(parentPath, name))
        .sort()
        .map((file) => ({ path: relative(folderOf(node), file), length: unpaddedLength(readFileSync(file)) })),
    async damage(node, path, damage) {
      const file = join(folderOf(node), path);
      if (damage.kind === 'remove') {
        rmSync(file);
        return true;
      }
      const before = readFileSync(file);
      const after = afterDamage(before, damage);
      writeFileSync(file, after);
      return !after.equals(before);
    },
  };
}
