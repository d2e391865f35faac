import type { AnomalyLog, AnomalyName } from './anomalies.js';
import { NONE } from './column.js';
import { Order } from './consistency.js';
import { Describer } from './describe.js';
import type { Transactions } from './transactions.js';

/** Finds the anomalies that need no graph: each shows in one read, or in two. */
export function checkReads(history: Transactions, log: AnomalyLog): void {
  const checker = new ReadChecker(history, log);
  for (const [step, list] of history.strayReads) checker.checkStrayRead(step, list);
  for (let version = 0; version < history.values.length; version++) checker.checkVersion(version);
  for (let step = 0; step < history.owner.length; step++) {
    if (history.previousOnKey.at(step) === NONE) checker.checkStepsOnKey(step);
  }
}

class ReadChecker {
  private readonly say: Describer;
  /** By version: a read of it whose transaction went on to write the key. */
  private readonly updatingRead: Int32Array;

  constructor(
    private readonly history: Transactions,
    private readonly log: AnomalyLog,
  ) {
    this.say = new Describer(history);
    this.updatingRead = new Int32Array(history.values.length).fill(NONE);
  }

  checkStrayRead(read: number, list: number[]): void {
    const { history, say } = this;
    history.budget.spend(list.length);
    const seen = new Set<number>();
    const doubled = list.find((version) => seen.size === seen.add(version).size);
    if (doubled !== undefined) {
      this.report('duplicate-elements', [read], () => `${say.clause(read)}, which holds ${say.value(doubled)} twice.`);
      return;
    }
    const { order } = history.keyOf(history.version.at(read));
    const rival = order[list.findIndex((version, index) => version !== order[index])] as number;
    const other = history.sighting.at(rival);
    this.report(
      'incompatible-order',
      [read, other],
      () => `${say.clause(read)}, but ${say.clause(other)}. Neither list begins with the other.`,
    );
  }

  checkVersion(version: number): void {
    const { history, say } = this;
    history.budget.spend();
    const read = history.sighting.at(version);
    const write = history.write.at(version);
    if (write === NONE) {
      if (read === NONE || version === history.keyOf(version).initial) return;
      this.report('garbage-read', [read], () => `${say.clause(read)}, but nobody wrote ${say.value(version)} to it.`);
      return;
    }
    if (read !== NONE && history.types[history.owner.at(write)] === 'fail') {
      this.report('G1a', [write, read], () => `${say.clause(write)} and failed, yet ${say.clause(read)}.`);
    }
    const next = history.replacement.at(version);
    if (next === NONE || history.position.at(next) === NONE) return;
    if (history.position.at(version) === NONE || history.position.at(version) > history.position.at(next)) {
      const later = history.sighting.at(next);
      this.report(
        'incompatible-order',
        [write, later],
        () => `${say.clause(write)} before it appended ${say.value(next)}, yet ${say.clause(later)}.`,
      );
    }
  }

  /** Follows one transaction's steps on one key. */
  checkStepsOnKey(first: number): void {
    const { history } = this;
    let lastRead = NONE;
    let hasWritten = false;
    for (let step = first; step !== NONE; step = history.nextOnKey.at(step)) {
      history.budget.spend();
      if (history.isWrite(step)) {
        if (lastRead !== NONE) this.checkWriteAfterRead(lastRead, step, hasWritten);
        hasWritten = true;
      } else {
        this.checkRead(step);
        lastRead = step;
      }
    }
  }

  private checkRead(read: number): void {
    const { history, say } = this;
    const version = history.version.at(read);
    if (!history.isFinal(version) && history.writerOf(version) !== history.owner.at(read)) {
      const write = history.write.at(version);
      const next = history.write.at(history.replacement.at(version));
      this.report(
        'G1b',
        [write, read],
        () => `${say.clause(read)}, halfway through ${say.ownerOf(write)}, which then ${say.deed(next)}.`,
      );
    }
    const previous = history.previousOnKey.at(read);
    if (previous !== NONE && !this.followsOwnSteps(read)) {
      this.report('internal', [read], () => `${say.clause(previous)}, and then ${say.deed(read)}.`);
    }
  }

  /** Whether a read returns what the transaction's last read of the key, and its writes since, add up to. */
  private followsOwnSteps(read: number): boolean {
    const { history } = this;
    let step = history.previousOnKey.at(read);
    if (history.datatype === 'register') return history.version.at(step) === history.version.at(read);
    const list = history.listAt(read);
    history.budget.spend(list.length >> 4);
    let length = list.length;
    for (; step !== NONE && history.isWrite(step); step = history.previousOnKey.at(step)) {
      if (list[--length] !== history.version.at(step)) return false;
    }
    if (step === NONE) return true;
    const before = history.listAt(step);
    return before.length === length && before.every((version, index) => version === list[index]);
  }

  private checkWriteAfterRead(read: number, write: number, hasWritten: boolean): void {
    const { history, say } = this;
    if (this.shows(read, history.version.at(write))) {
      this.report('future-read', [read], () => `${say.clause(read)}, and only then ${say.deed(write)}.`);
    }
    if (hasWritten) return;
    const version = history.version.at(read);
    const rival = this.updatingRead[version] as number;
    this.updatingRead[version] = read;
    if (rival === NONE) return;
    this.report(
      'lost-update',
      [rival, read],
      () =>
        `${say.ownerOf(rival)} and ${say.ownerOf(read)} both ${say.deed(read)}, then wrote to it, and both committed.`,
    );
  }

  private shows(read: number, version: number): boolean {
    const { history } = this;
    if (history.datatype === 'register') return history.version.at(read) === version;
    const position = history.position.at(version);
    const stray = history.strayReads.get(read);
    if (stray) history.budget.spend(stray.length >> 4);
    return stray
      ? stray.includes(version)
      : position !== NONE && position <= history.position.at(history.version.at(read));
  }

  private report(name: AnomalyName, steps: number[], message: () => string): void {
    if (!this.log.wants(name)) return;
    const transactions = new Set(steps.map((step) => this.history.owner.at(step)));
    const operations = Array.from(transactions, (transaction) => this.say.witness(transaction));
    this.log.add(name, Order.none, message(), { kind: 'operations', operations });
  }
}
