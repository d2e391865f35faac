import type { Random } from '../harness/random.js';
import type { DataFile, FileDamage } from '../harness/runtime.js';
import { afterDamage, unpaddedLength } from '../runtimes/node-data.js';

/** A file's bytes, and how many of them would outlive a power loss. */
export class Content {
  length = 0;
  syncedLength = 0;
  /** With room to grow. The bytes are copied in, since a writer's small buffer can be a view of a large one. */
  private buffer: Buffer = Buffer.alloc(0);
  /** When each write that may not be synced was made, and how long the file was after it. */
  private writes: { time: number; length: number }[] = [];

  constructor(private readonly now: () => number) {}

  append(bytes: Buffer): void {
    if (this.length + bytes.length > this.buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.ceil(1.25 * this.length) + bytes.length);
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
    while ((this.writes[0]?.length ?? Infinity) <= this.syncedLength) this.writes.shift();
    this.writes.push({ time: this.now(), length: this.length });
  }

  /** A power loss may leave any part of the new bytes, or none. */
  replace(bytes: Buffer): void {
    this.length = this.syncedLength = 0;
    this.writes = [];
    this.append(bytes);
  }

  /** A copy. */
  bytes(): Buffer {
    return Buffer.from(this.buffer.subarray(0, this.length));
  }

  /** Makes these bytes all that it holds, for good. */
  settle(bytes: Buffer): void {
    this.replace(bytes);
    this.syncedLength = bytes.length;
  }

  /** How much is on the disk, if the kernel has written back all from before this time. */
  durableLength(writtenBackAt: number): number {
    return Math.max(this.syncedLength, this.writes.findLast(({ time }) => time < writtenBackAt)?.length ?? 0);
  }
}

/** What one node has stored, in one folder. It outlives the node's process. */
export class Volume {
  files = new Map<string, Content>();
  /** The folder as it was before each change of a name since it was last synced. */
  private unsyncedFolders: { files: Map<string, Content>; changedAt: number }[] = [];

  constructor(private readonly now: () => number = () => 0) {}

  create(name: string): Content {
    const content = new Content(this.now);
    this.changeNames().set(name, content);
    return content;
  }

  rename(from: string, to: string): void {
    const content = this.files.get(from);
    if (content) this.changeNames().set(to, content).delete(from);
  }

  remove(name: string): void {
    this.changeNames().delete(name);
  }

  /** Gives what to call once the sync is done. It covers only what had changed when it began. */
  beginSyncOfNames(): () => void {
    const covered = this.unsyncedFolders.at(-1);
    return () => this.unsyncedFolders.splice(0, covered ? this.unsyncedFolders.indexOf(covered) + 1 : 0);
  }

  /** Undoes the last few unsynced changes of names, and cuts or tears each file's unsynced end. Gives the bytes lost. */
  losePower(random: Random, withinMs = Infinity): number {
    const before = this.size();
    const writtenBackAt = this.now() - withinMs;
    const earlier = this.unsyncedFolders.flatMap(({ files, changedAt }) => (changedAt < writtenBackAt ? [] : files));
    this.files = random.pick([...earlier, this.files]);
    this.unsyncedFolders = [];
    for (const content of this.files.values()) {
      const durable = content.durableLength(writtenBackAt);
      if (durable === content.length) continue;
      const kept = random.chance(0.5) ? durable : random.integer(durable, content.length - 1);
      content.settle(content.bytes().subarray(0, kept));
    }
    // A removed file that comes back is no gain.
    return Math.max(0, before - this.size());
  }

  list(): DataFile[] {
    return [...this.files]
      .map(([path, content]) => ({ path, length: unpaddedLength(content.bytes()) }))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** No power loss undoes it. Gives whether it changed the file. */
  damage(name: string, damage: FileDamage): boolean {
    this.unsyncedFolders = [];
    const content = this.files.get(name);
    if (!content || damage.kind === 'remove') return this.files.delete(name);
    const before = content.bytes();
    content.settle(afterDamage(before, damage));
    return !content.bytes().equals(before);
  }

  private size(): number {
    return [...this.files.values()].reduce((sum, { length }) => sum + length, 0);
  }

  private changeNames(): Map<string, Content> {
    this.unsyncedFolders.push({ files: new Map(this.files), changedAt: this.now() });
    return this.files;
  }
}
