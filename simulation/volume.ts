import type { Random } from '../harness/random.js';

/** A file's bytes, and how many of them would outlive a power loss. */
export class Content {
  length = 0;
  syncedLength = 0;
  private chunks: Buffer[] = [];

  append(bytes: Buffer): void {
    this.chunks.push(bytes);
    this.length += bytes.length;
  }

  /** A power loss may leave any part of the new bytes, or none. */
  replace(bytes: Buffer): void {
    this.chunks = [bytes];
    this.length = bytes.length;
    this.syncedLength = 0;
  }

  /** A copy. */
  bytes(): Buffer {
    return Buffer.concat(this.chunks, this.length);
  }

  truncate(length: number): void {
    this.length = length;
    this.chunks = [this.bytes()];
  }
}

/** What one node has stored, in one folder. It outlives the node's process. */
export class Volume {
  files = new Map<string, Content>();
  /** The folder as it was before each change of a name since it was last synced. */
  private unsyncedFolders: Map<string, Content>[] = [];

  create(name: string): Content {
    const content = new Content();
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
  losePower(random: Random): number {
    const before = this.size();
    this.files = random.pick([...this.unsyncedFolders, this.files]);
    this.unsyncedFolders = [];
    for (const content of this.files.values()) {
      const { syncedLength, length } = content;
      if (syncedLength === length) continue;
      content.truncate(random.chance(0.5) ? syncedLength : random.integer(syncedLength, length - 1));
      content.syncedLength = content.length;
    }
    // A removed file that comes back is no gain.
    return Math.max(0, before - this.size());
  }

  private size(): number {
    return [...this.files.values()].reduce((sum, { length }) => sum + length, 0);
  }

  private changeNames(): Map<string, Content> {
    this.unsyncedFolders.push(new Map(this.files));
    return this.files;
  }
}
