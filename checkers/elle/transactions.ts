import { bestEvent, bestValue, isStep, type JepsenCall, UnfitCall } from '../../history/jepsen/call.js';
import type { Budget } from '../budget.js';
import { type Identity, identityOf, show, showIdentity } from '../fingerprint.js';
import { expectInvokedSteps } from '../generic/calls.js';
import { Column, NONE } from './column.js';

/** What a key holds: a list that grows by appends, or one value that writes replace. */
export type Datatype = 'list' | 'register';

export interface Key {
  name: Identity;
  /** The version before any write: an empty list, or nil. */
  initial: number;
  versions: Map<Identity, number>;
  /** For a list: the longest read so far, as versions and as their values. */
  order: number[];
  orderValues: Identity[];
  /** For a list: whether some read is no prefix of the order. */
  disordered: boolean;
  lastStep: number;
}

const STEP_SHAPES = { list: '[:append key value] or [:r key list]', register: '[:w key value] or [:r key value]' };
const WRITE_NAMES = { list: ['append', 'append'], register: ['w', 'write'] };

/**
 * A history of transactions, packed in columns. Transactions, their steps (reads and writes) and versions are all
 * numbers from 0. A version is a value of a key; each is written once, and a list's version is its last element.
 */
export class Transactions {
  readonly keys: Key[] = [];

  // By transaction.
  readonly types: JepsenCall['type'][] = [];
  readonly processes: JepsenCall['process'][] = [];
  readonly invoked: number[] = [];
  readonly completed: number[] = [];
  /** With one cell more at the end. Only `ok` transactions keep their reads. */
  readonly firstStep: Column;

  // By step.
  readonly owner: Column;
  readonly version: Column;
  /** The same transaction's previous and next steps on the same key. */
  readonly previousOnKey: Column;
  readonly nextOnKey: Column;
  /** Links the reads of one version. */
  readonly nextRead: Column;
  /** The reads of a list that are no prefix of its order. */
  readonly strayReads = new Map<number, number[]>();

  // By version.
  readonly values: Identity[] = [];
  private readonly keyIndex: Column;
  /** The step that wrote it. */
  readonly write: Column;
  readonly firstRead: Column;
  /** A read that shows it, anywhere in a list: the one that gave it its place in the order, if it has one. */
  readonly sighting: Column;
  /** Its place in its list's order. */
  readonly position: Column;
  /** The version that its writer next wrote to the same key. */
  readonly replacement: Column;

  private readonly keysByName = new Map<Identity, Key>();

  constructor(
    readonly datatype: Datatype,
    readonly budget: Budget,
  ) {
    const column = (): Column => new Column(budget);
    this.firstStep = column();
    this.owner = column();
    this.version = column();
    this.previousOnKey = column();
    this.nextOnKey = column();
    this.nextRead = column();
    this.keyIndex = column();
    this.write = column();
    this.firstRead = column();
    this.sighting = column();
    this.position = column();
    this.replacement = column();
    this.firstStep.push(0);
  }

  get count(): number {
    return this.types.length;
  }

  keyOf(version: number): Key {
    return this.keys[this.keyIndex.at(version)] as Key;
  }

  /** The transaction that wrote a version, or NONE. */
  writerOf(version: number): number {
    const step = this.write.at(version);
    return step === NONE ? NONE : this.owner.at(step);
  }

  isWrite(step: number): boolean {
    return this.write.at(this.version.at(step)) === step;
  }

  /** Whether a version is not one that its own writer went on to replace. */
  isFinal(version: number): boolean {
    return this.replacement.at(version) === NONE;
  }

  /** The versions in the list that a step read. */
  listAt(step: number): number[] {
    const version = this.version.at(step);
    return this.strayReads.get(step) ?? this.keyOf(version).order.slice(0, this.position.at(version) + 1);
  }

  /** Throws an UnfitCall unless the call is a transaction on this datatype whose writes are all new. */
  add(call: JepsenCall): void {
    const steps = bestValue(call);
    if (!Array.isArray(steps)) throw this.misshapen(call, steps);
    expectInvokedSteps(call);
    const [shortName, longName] = WRITE_NAMES[this.datatype];
    for (const step of steps) {
      if (!isStep(step)) throw this.misshapen(call, step);
      const f: unknown = step[0];
      if (f === shortName || f === longName) this.addWrite(call, this.keyNamed(step[1]), identityOf(step[2]));
      else if (f !== 'r' && f !== 'read') throw this.misshapen(call, step);
      else if (call.type === 'ok') this.addRead(call, this.keyNamed(step[1]), step[2] ?? null);
    }
    this.types.push(call.type);
    this.processes.push(call.process);
    this.invoked.push(call.invoked);
    this.completed.push(call.completed);
    this.firstStep.push(this.owner.length);
    this.budget.spend(1 + steps.length);
  }

  private misshapen(call: JepsenCall, found: unknown): UnfitCall {
    const reason = `a transaction is a list of ${STEP_SHAPES[this.datatype]}, but this one has ${show(found)}.`;
    return new UnfitCall(bestEvent(call), reason);
  }

  private addWrite(call: JepsenCall, key: Key, value: Identity): void {
    const version = this.versionOf(key, value);
    if (version === key.initial || this.write.at(version) !== NONE) {
      const verb = this.datatype === 'list' ? 'appended' : 'written';
      const fault = version === key.initial ? 'which holds nil at first' : 'twice';
      throw new UnfitCall(
        bestEvent(call),
        `${showIdentity(value)} is ${verb} to key ${showIdentity(key.name)}, ${fault}, so a read cannot name its writer.`,
        'Record a history in which each write to a key has a value of its own.',
      );
    }
    const step = this.addStep(key, version);
    this.write.set(version, step);
    let earlier = this.previousOnKey.at(step);
    while (earlier !== NONE && !this.isWrite(earlier)) earlier = this.previousOnKey.at(earlier);
    if (earlier !== NONE) this.replacement.set(this.version.at(earlier), version);
  }

  private addRead(call: JepsenCall, key: Key, value: unknown): void {
    const step = this.owner.length;
    let version: number;
    if (this.datatype === 'register') version = this.sight(key, identityOf(value), step);
    else if (Array.isArray(value)) version = this.readList(key, value, step);
    else if (value === null || value === undefined) version = key.initial;
    else throw this.misshapen(call, ['r', key.name, value]);
    this.addStep(key, version);
    this.nextRead.set(step, this.firstRead.at(version));
    this.firstRead.set(version, step);
  }

  /** Most reads are a prefix of the order or extend it, and then their last version is all that need be kept. */
  private readList(key: Key, list: unknown[], step: number): number {
    const { order, orderValues } = key;
    this.budget.spend(list.length >> 4);
    let agreed = 0;
    for (; agreed < list.length; agreed++) {
      if (agreed < order.length) {
        if (list[agreed] === orderValues[agreed] || identityOf(list[agreed]) === orderValues[agreed]) continue;
        break;
      }
      const value = identityOf(list[agreed]);
      const version = this.sight(key, value, step);
      if (this.position.at(version) !== NONE) break;
      this.position.set(version, agreed);
      this.sighting.set(version, step);
      order.push(version);
      orderValues.push(value);
    }
    if (agreed === list.length) return agreed === 0 ? key.initial : (order[agreed - 1] as number);
    const versions = list.map((element) => this.sight(key, identityOf(element), step));
    this.strayReads.set(step, versions);
    key.disordered = true;
    return versions.at(-1) as number;
  }

  private sight(key: Key, value: Identity, step: number): number {
    const version = this.versionOf(key, value);
    if (this.sighting.at(version) === NONE) this.sighting.set(version, step);
    return version;
  }

  private addStep(key: Key, version: number): number {
    const step = this.owner.push(this.count);
    const previous = key.lastStep >= this.firstStep.at(this.count) ? key.lastStep : NONE;
    this.version.push(version);
    this.previousOnKey.push(previous);
    this.nextOnKey.push(NONE);
    this.nextRead.push(NONE);
    if (previous !== NONE) this.nextOnKey.set(previous, step);
    key.lastStep = step;
    return step;
  }

  private keyNamed(rawName: unknown): Key {
    const name = identityOf(rawName);
    let key = this.keysByName.get(name);
    if (key) return key;
    const initial = this.addVersion(this.keys.length, null);
    key = { name, initial, versions: new Map(), order: [], orderValues: [], disordered: false, lastStep: NONE };
    this.keys.push(key);
    this.keysByName.set(name, key);
    return key;
  }

  private versionOf(key: Key, value: Identity): number {
    if (this.datatype === 'register' && (value === null || value === undefined)) return key.initial;
    let version = key.versions.get(value);
    if (version === undefined) {
      version = this.addVersion(this.keyIndex.at(key.initial), value);
      key.versions.set(value, version);
    }
    return version;
  }

  private addVersion(keyIndex: number, value: Identity): number {
    this.values.push(value);
    this.write.push(NONE);
    this.firstRead.push(NONE);
    this.sighting.push(NONE);
    this.position.push(NONE);
    this.replacement.push(NONE);
    return this.keyIndex.push(keyIndex);
  }
}
