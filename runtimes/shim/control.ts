import { constants } from 'node:os';
import type { ActiveDiskRule, ClockSetting, DiskRule, FileOperation } from '../../harness/runtime.js';
import type { Launch } from '../../harness/target.js';
import { InputError } from '../../history/input-error.js';
import type { FileRole } from '../../history/notes.js';
import type { ControlFile } from './files.js';

// The layout of `struct control` in shim.h.
const AT = {
  confines: 0,
  journals: 1,
  hasBound: 2,
  hasSeenLogWrite: 3,
  baseOffset: 16,
  prefixes: 24,
  redirects: 1048,
  currentClock: 1560,
  clocks: 1568,
  states: 11_808,
  rules: 77_344,
};
const PREFIX = { size: 64, most: 16 };
const REDIRECT = { size: 8, most: 64 };
const CLOCK = { size: 40, most: 256 };
const RULE = { size: 128, most: 65_536, errorAt: 35, namePrefixSize: 92 };
const ROLES: Record<FileRole, number> = { log: 1, snapshot: 2, epoch: 4 };
const OPERATIONS: Record<FileOperation, number> = { open: 1, write: 2, sync: 4, rename: 8, truncate: 16, remove: 32 };
const EFFECTS = { delay: 0, block: 1, fail: 2, before: 3, after: 4 };
const STATES = { active: 1, lifted: 2 };

function doubles(...values: number[]): Buffer {
  return Buffer.from(Float64Array.from(values).buffer);
}

function atMost<Item>(most: number, items: Item[], what: string): Item[] {
  if (items.length > most) throw new InputError(`The shim takes at most ${most} ${what}.`, 'Give fewer.');
  return items;
}

function cString(text: string, size: number): Buffer {
  const bytes = atMost(size - 1, [...Buffer.from(text)], `bytes of the file name ${text}`);
  return Buffer.concat([Buffer.from(bytes)], size);
}

function encodeLaunch({ filePrefixes = {}, redirects = [], clockOffsetMs = 0 }: Launch): Buffer {
  const bytes = Buffer.alloc(AT.currentClock);
  bytes.writeDoubleLE(clockOffsetMs, AT.baseOffset);
  const prefixes = Object.entries(filePrefixes).flatMap(([role, texts]) =>
    texts.map((text) => Buffer.concat([Buffer.of(ROLES[role as FileRole]), cString(text, PREFIX.size - 1)])),
  );
  bytes.set(Buffer.concat(atMost(PREFIX.most, prefixes, 'file prefixes')), AT.prefixes);
  atMost(REDIRECT.most, redirects, 'redirects').forEach(({ port, to }, index) => {
    const at = AT.redirects + index * REDIRECT.size;
    bytes.writeUInt16BE(port, at);
    bytes.writeUInt16BE(to.port, at + 2);
    bytes.set(to.host.split('.').map(Number), at + 4);
  });
  return bytes;
}

function encodeRule({ roles, operations, namePrefix = '', skip = 0, times = Infinity, effect }: DiskRule): Buffer {
  return Buffer.concat([
    doubles(0, skip, times, effect.kind === 'delay' ? effect.ms : 0),
    Buffer.of(
      roles.reduce((bits, role) => bits | ROLES[role], 0),
      operations.reduce((bits, operation) => bits | OPERATIONS[operation], 0),
      EFFECTS[effect.kind === 'crash' ? effect.when : effect.kind],
      effect.kind === 'fail' ? constants.errno[effect.error] : 0,
    ),
    cString(namePrefix, RULE.namePrefixSize),
  ]);
}

/** The harness's side of the file that one node's shim maps. What is written here takes effect at once. */
export class Control {
  private readonly file: ControlFile;
  private clockIndex = 0;
  /** Slots are never used again, so a rule's count stays its own. */
  private ruleCount = 0;
  /** The rules as they stood when the file was closed. */
  private lastRules?: Buffer;

  constructor(open: (size: number) => ControlFile) {
    this.file = open(AT.rules + RULE.most * RULE.size);
    this.file.follow(AT.hasBound, 2);
  }

  /** Only while the node is down. */
  prepare(launch: Launch, { confines, journals }: { confines: boolean; journals: boolean }): void {
    const bytes = encodeLaunch(launch);
    bytes[AT.hasSeenLogWrite] = Number(this.hasSeenLogWrite());
    bytes[AT.confines] = Number(confines);
    bytes[AT.journals] = Number(journals);
    this.write(0, bytes);
  }

  /** Whether the shim has seen this life of the node bind a port. */
  hasBound(): boolean {
    return !this.lastRules && this.file.read(AT.hasBound, 1)[0] === 1;
  }

  /** Whether any write of the node to its transaction log has passed through the shim, in any life. */
  hasSeenLogWrite(): boolean {
    return !this.lastRules && this.file.read(AT.hasSeenLogWrite, 1)[0] === 1;
  }

  setClock({ offsetMs, driftRate = 0, strobe }: ClockSetting): void {
    this.clockIndex = (this.clockIndex + 1) % CLOCK.most;
    const clock = doubles(Date.now(), offsetMs, driftRate, strobe?.amplitudeMs ?? 0, strobe?.periodMs ?? 0);
    this.write(AT.clocks + this.clockIndex * CLOCK.size, clock);
    this.write(AT.currentClock, Buffer.of(this.clockIndex));
  }

  addRule(rule: DiskRule): ActiveDiskRule {
    if (this.ruleCount === RULE.most) {
      throw new InputError(`A node can be given at most ${RULE.most} disk faults in a run.`, 'Make shorter runs.');
    }
    const encoded = encodeRule(rule);
    const index = this.ruleCount++;
    const at = AT.rules + index * RULE.size;
    let isLifted = false;
    this.file.follow(AT.rules, this.ruleCount * RULE.size);
    this.write(at, encoded);
    this.write(AT.states + index, Buffer.of(STATES.active));
    return {
      hits: () => {
        const matches = (this.lastRules?.subarray(index * RULE.size) ?? this.file.read(at, 8)).readBigUInt64LE();
        return Math.min(Math.max(Number(matches) - (rule.skip ?? 0), 0), rule.times ?? Infinity);
      },
      lift: (error) => {
        if (isLifted) return;
        isLifted = true;
        if (error) this.write(at + RULE.errorAt, Buffer.of(constants.errno[error]));
        this.write(AT.states + index, Buffer.of(STATES.lifted));
      },
    };
  }

  close(): void {
    if (this.lastRules) return;
    this.lastRules = this.file.read(AT.rules, this.ruleCount * RULE.size);
    this.file.close();
  }

  /** After the close, the descriptor's number may be another file's. */
  private write(position: number, bytes: Buffer): void {
    if (!this.lastRules) this.file.write(position, bytes);
  }
}
