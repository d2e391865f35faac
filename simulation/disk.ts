import type { FileOperation } from '../harness/runtime.js';
import type { Launch } from '../harness/target.js';
import type { FileRole } from '../history/notes.js';
import { type Disk, type DiskFile, diskFailure } from '../server/core/host.js';
import type { VirtualDiskRule } from './disk-rules.js';
import type { Jitter } from './jitter.js';
import type { Process } from './process.js';
import type { Scheduler } from './scheduler.js';
import type { Content, Volume } from './volume.js';

const READ_CHUNK_BYTES = 64 * 1024;
/** A new one each time: a shared one would keep alive all that ever waited on it. */
const never = (): Promise<never> => new Promise(() => {});
const DONE = Promise.resolve();

export interface DiskParts {
  scheduler: Scheduler;
  process: Process;
  volume: Volume;
  jitter: Jitter;
  rules: ReadonlySet<VirtualDiskRule>;
  /** The path of the volume. */
  folder: string;
  filePrefixes: Launch['filePrefixes'];
}

/** A volume as one process sees it: operations take time, are put to the rules, and never end once it has died. */
export class VirtualDisk implements Disk {
  constructor(private readonly parts: DiskParts) {}

  list(): Promise<string[]> {
    return this.later(() => [...this.parts.volume.files.keys()]);
  }

  async *read(path: string): AsyncIterable<Buffer> {
    const bytes = this.contentOf('read', path).bytes();
    for (let at = 0; at < bytes.length; at += READ_CHUNK_BYTES) {
      yield await this.later(() => bytes.subarray(at, at + READ_CHUNK_BYTES));
    }
  }

  async create(path: string): Promise<DiskFile> {
    const content = await this.perform('open', path, () => this.later(() => this.parts.volume.create(this.name(path))));
    return {
      append: (bytes) =>
        this.perform('write', path, () => {
          content.append(bytes);
          return DONE;
        }),
      sync: () => this.syncFile(path, content),
      close: () => DONE,
    };
  }

  overwrite(path: string, bytes: Buffer): Promise<void> {
    const { volume, process } = this.parts;
    if (!process.isAlive) return never();
    (volume.files.get(this.name(path)) ?? volume.create(this.name(path))).replace(bytes);
    return DONE;
  }

  async sync(path: string): Promise<void> {
    const { folder, volume } = this.parts;
    await (path === folder ? this.later(volume.beginSyncOfNames()) : this.syncFile(path, this.contentOf('sync', path)));
  }

  async rename(from: string, to: string): Promise<void> {
    this.contentOf('rename', from);
    await this.perform('rename', from, () =>
      this.later(() => this.parts.volume.rename(this.name(from), this.name(to))),
    );
  }

  remove(path: string): Promise<void> {
    return this.perform('remove', path, () => this.later(() => this.parts.volume.remove(this.name(path))));
  }

  private name(path: string): string {
    return path.slice(this.parts.folder.length + 1);
  }

  private contentOf(action: string, path: string): Content {
    const content = this.parts.volume.files.get(this.name(path));
    if (!content) throw diskFailure(action, path, 'ENOENT');
    return content;
  }

  private syncFile(path: string, content: Content): Promise<void> {
    const { length } = content;
    return this.perform('sync', path, () =>
      this.later(() => {
        content.syncedLength = Math.max(content.syncedLength, length);
      }),
    );
  }

  private later<T>(effect: () => T): Promise<T> {
    const { scheduler, jitter, process } = this.parts;
    return new Promise((resolve) => scheduler.set(jitter.delayMs(), () => resolve(effect()), process));
  }

  private perform<T>(operation: FileOperation, path: string, work: () => Promise<T>): Promise<T> {
    if (!this.parts.process.isAlive) return never();
    return this.parts.rules.size === 0 ? work() : this.performUnderRules(operation, path, work);
  }

  private async performUnderRules<T>(operation: FileOperation, path: string, work: () => Promise<T>): Promise<T> {
    const { rules, process, filePrefixes = {} } = this.parts;
    const name = this.name(path);
    const roles = Object.keys(filePrefixes) as FileRole[];
    const role = roles.find((each) => filePrefixes[each]?.some((prefix) => name.startsWith(prefix)));
    let crashesAfter = false;
    for (const active of rules) {
      if (!role || !active.strikes(operation, name, role)) continue;
      const { effect } = active.rule;
      if (effect.kind !== 'crash') {
        const error = effect.kind === 'fail' ? effect.error : await this.waitOut(active);
        if (error) throw diskFailure(operation, path, error);
      } else if (effect.when === 'after') crashesAfter = true;
      else process.end();
      if (!process.isAlive) return never();
    }
    const result = await work();
    if (crashesAfter) process.end();
    return process.isAlive ? result : never();
  }

  /** Gives the error with which the operation is to fail, if any. */
  private waitOut({ rule: { effect }, waiting }: VirtualDiskRule): Promise<string | undefined> {
    const { scheduler, process } = this.parts;
    return new Promise((resolve) => {
      const release = (error?: string): void => {
        if (waiting.delete(release)) scheduler.set(0, () => resolve(error), process);
      };
      waiting.add(release);
      if (effect.kind === 'delay') scheduler.set(effect.ms, release, process);
    });
  }
}
