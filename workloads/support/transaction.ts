import type { Client } from '../../systems/zookeeper/client/client.js';
import type { MultiStep } from '../../systems/zookeeper/history/requests.js';

/**
 * A transaction on nodes that are never deleted. Its reads may be stale, so it ends in one multi that checks the
 * version of every node that it read. If that succeeds, the reads and the writes all took effect at that moment.
 */
export class Transaction {
  private readonly writes = new Map<string, string>();

  private constructor(private readonly reads: Map<string, { data: string; version: number }>) {}

  /** Gives undefined unless every node could be read. */
  static async begin(client: Client, paths: readonly string[]): Promise<Transaction | undefined> {
    const reads: Transaction['reads'] = new Map();
    for (const read of await Promise.all([...new Set(paths)].map((path) => client.getData(path)))) {
      if (read.type !== 'ok') return undefined;
      reads.set(read.value.path, { data: read.value.data, version: read.value.stat.version });
    }
    return new Transaction(reads);
  }

  get(path: string): string {
    return this.writes.get(path) ?? this.reads.get(path)?.data ?? '';
  }

  set(path: string, data: string): void {
    this.writes.set(path, data);
  }

  steps(): MultiStep[] {
    return [...this.reads].map(([path, { version }]) => {
      const data = this.writes.get(path);
      return data === undefined ? { f: 'check', path, version } : { f: 'setData', path, version, data };
    });
  }
}
