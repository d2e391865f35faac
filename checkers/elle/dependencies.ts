import { NONE } from './column.js';
import { Edge, type Graph } from './graph.js';
import type { Transactions } from './transactions.js';

/** Turns what is known of the order of versions into edges among the transactions that committed. */
export class Dependencies {
  private readonly committed: Uint8Array;

  /** With `readsAreCommitted`, an indeterminate transaction that somebody read from has committed. */
  constructor(
    readonly history: Transactions,
    private readonly graph: Graph,
    readsAreCommitted: boolean,
  ) {
    this.committed = Uint8Array.from(history.types, (type) => Number(type === 'ok'));
    for (let version = 0; readsAreCommitted && version < history.values.length; version++) {
      const writer = history.writerOf(version);
      if (writer !== NONE && history.types[writer] === 'info' && history.sighting.at(version) !== NONE) {
        this.committed[writer] = 1;
      }
    }
  }

  isCommitted(version: number): boolean {
    const writer = this.history.writerOf(version);
    return writer !== NONE && this.committed[writer] === 1;
  }

  /** Whether a version is what its writer left in the key when it committed. */
  isInstalled(version: number): boolean {
    return this.isCommitted(version) && this.history.isFinal(version);
  }

  addReadsFrom(): void {
    const { history } = this;
    for (let step = 0; step < history.owner.length; step++) {
      const version = history.version.at(step);
      if (history.isWrite(step) || !this.isCommitted(version)) continue;
      this.graph.add(history.writerOf(version), history.owner.at(step), Edge.wr, history.write.at(version), step);
    }
  }

  /** The writer of one step's version precedes the writer of the other's. */
  addOverwrite(earlierStep: number, laterStep: number, kind: number): void {
    this.graph.add(this.writerAt(earlierStep), this.writerAt(laterStep), kind, earlierStep, laterStep);
  }

  /** Whoever read a version precedes the writer of a later one. `earlierStep` defaults to that read. */
  addMisses(version: number, laterStep: number, kind: number, earlierStep?: number): void {
    const writer = this.writerAt(laterStep);
    this.forEachReader(version, (reader, read) => this.graph.add(reader, writer, kind, earlierStep ?? read, laterStep));
  }

  /** As `addMisses` for many later versions, through a junction, so that the number of edges stays linear. */
  addMissesOfAll(version: number, laterVersions: readonly number[]): void {
    const { history, graph } = this;
    if (laterVersions.length === 0 || history.firstRead.at(version) === NONE) return;
    const writes = new Map(laterVersions.map((later) => [history.writerOf(later), history.write.at(later)]));
    const junction = graph.addJunction();
    for (const [writer, write] of writes) graph.add(junction, writer, Edge.link, NONE, write);
    let updater = NONE;
    this.forEachReader(version, (reader, read) => {
      // Through the junction, a reader that is one of the writers would precede itself.
      if (!writes.has(reader)) graph.add(reader, junction, Edge.rw, read);
      // A second one is a lost update, which already rules out all that its further edges could.
      else if (updater !== NONE) graph.add(reader, updater, Edge.rw, read, writes.get(updater));
      else {
        updater = reader;
        for (const [writer, write] of writes) graph.add(reader, writer, Edge.rw, read, write);
      }
    });
  }

  private writerAt(step: number): number {
    return this.history.writerOf(this.history.version.at(step));
  }

  /** Leaves out reads of one's own write, and of a transaction that was halfway: they say nothing of a snapshot. */
  private forEachReader(version: number, visit: (reader: number, read: number) => void): void {
    const { history } = this;
    if (!history.isFinal(version)) return;
    const writer = history.writerOf(version);
    for (let read = history.firstRead.at(version); read !== NONE; read = history.nextRead.at(read)) {
      if (history.owner.at(read) !== writer) visit(history.owner.at(read), read);
    }
  }
}
