import type { Cluster } from '../../../harness/cluster.js';
import type { Packet, PacketFilter, PacketType } from '../../../harness/packets.js';
import type { Random } from '../../../harness/random.js';
import type { DiskRule, FileOperation } from '../../../harness/runtime.js';
import type { NodeId } from '../../../history/ids.js';
import type { FileRole } from '../../../history/notes.js';

/** A moment in a node's recovery. `effect` strikes at it, and `blow` `afterMs` later. `skip` such moments go by first. */
export type Trap = { skip: number; afterMs: number } & (
  | {
      /** Several are alternatives, of which a recovery has one. */
      packets: PacketType[];
      /** `hold` keeps the packet back meanwhile. */
      effect: 'cut' | 'hold' | 'pass';
      blow: 'none' | 'kill' | 'kill-leader' | 'cut-leader';
    }
  | {
      file: FileRole;
      operation: FileOperation;
      effect: 'crash-before' | 'crash-after' | 'stall' | 'stall-and-fail';
      blow: 'none' | 'kill';
    }
);

const GREETINGS: PacketType[][] = [['VOTE'], ['FOLLOWERINFO'], ['LEADERINFO'], ['ACKEPOCH']];
const CATCH_UP: PacketType[][] = [
  ['DIFF', 'TRUNC', 'SNAP'],
  ['PROPOSAL'],
  ['COMMIT'],
  ['NEWLEADER'],
  ['ACK'],
  ['UPTODATE'],
];
/** By kind, and not by count: a sync has hundreds of proposals and one NEWLEADER. Most can go wrong while data moves. */
const PACKET_KINDS: PacketType[][] = [...GREETINGS, ...CATCH_UP, ...CATCH_UP, ['SNAP']];

/** With how often each happens in one recovery: two epoch files are written, and a log is written many times. */
const FILE_MOMENTS: [FileRole, FileOperation, times: number][] = [
  ['log', 'open', 1],
  ['log', 'write', 3],
  ['log', 'sync', 2],
  ['snapshot', 'open', 1],
  ['snapshot', 'write', 1],
  ['epoch', 'open', 2],
  ['epoch', 'sync', 2],
  ['epoch', 'rename', 2],
];

function planPacketTrap(random: Random, tickMs: number): Trap {
  const packets = random.pick(PACKET_KINDS);
  const skip = ['VOTE', 'PROPOSAL', 'COMMIT', 'ACK'].includes(packets[0] as string) ? random.pick([0, 0, 1, 2]) : 0;
  const effect = random.pick(['cut', 'cut', 'hold', 'hold', 'pass'] as const);
  if (effect === 'cut') return { packets, skip, effect, afterMs: 0, blow: 'none' };
  const blows = ['kill', 'kill', 'kill-leader', 'cut-leader'] as const;
  const blow = effect === 'hold' && random.chance(0.5) ? 'none' : random.pick(blows);
  // Most races between a node's threads are over within 10 ms of the packet.
  const afterMs = effect === 'hold' ? random.integer(tickMs, 3 * tickMs) : random.magnitude(1, 40) - 1;
  return { packets, skip, effect, afterMs, blow };
}

function planFileTrap(random: Random, tickMs: number): Trap {
  const [file, operation, times] = random.pick(FILE_MOMENTS);
  const moment = { file, operation, skip: random.integer(0, times - 1) };
  if (random.chance(0.65))
    return { ...moment, effect: random.pick(['crash-before', 'crash-after']), afterMs: 0, blow: 'none' };
  // A failed fsync is a passing fault that leaves every file whole. A failed write would damage the disk.
  const fails = file === 'log' && operation === 'sync' && random.chance(0.4);
  const blow = !fails && random.chance(0.6) ? 'kill' : 'none';
  return { ...moment, effect: fails ? 'stall-and-fail' : 'stall', afterMs: random.integer(tickMs, 3 * tickMs), blow };
}

/** `isNeeded` says that there is no quorum without the node. What it has stored by each moment then matters most. */
export function planRecoveryTrap(random: Random, tickMs: number, { isNeeded = false } = {}): Trap {
  // Only while others commit can a snapshot be overtaken on its way.
  if (!isNeeded && random.chance(0.1))
    return { packets: ['SNAP'], skip: 0, effect: 'hold', afterMs: random.integer(tickMs, 2 * tickMs), blow: 'none' };
  const draw = (): Trap => (random.chance(0.6) ? planPacketTrap : planFileTrap)(random, tickMs);
  const trap = draw();
  return isNeeded && !killsItsNode(trap) ? draw() : trap;
}

/** A node that is serving writes its log, and now and then a snapshot, while transactions go on. */
export function planServingTrap(random: Random, tickMs: number): Trap {
  const stall = { skip: 0, effect: 'stall', afterMs: random.integer(tickMs, 4 * tickMs), blow: 'none' } as const;
  // Each write of a snapshot has the next 8 kB of znodes, so this says which were read before the stall.
  const inSnapshot = { ...stall, file: 'snapshot', operation: 'write', skip: random.integer(0, 4) } as const;
  if (random.chance(0.6)) return inSnapshot;
  return random.pick<Trap>([
    { ...inSnapshot, effect: 'crash-after', afterMs: 0 },
    { ...stall, file: 'log', operation: 'open', effect: 'crash-after', afterMs: 0 },
    { ...stall, file: 'log', operation: 'sync', effect: 'stall-and-fail' },
    { ...stall, file: 'log', operation: 'sync', blow: 'kill' },
  ]);
}

export const killsItsNode = ({ effect, blow }: Trap): boolean => effect.startsWith('crash') || blow === 'kill';

/** Whether it kills a node or cuts one off. */
export const isFatal = ({ effect, blow }: Trap): boolean => effect.startsWith('crash') || blow !== 'none';

export const isAboutSnapshot = (trap: Trap): boolean =>
  'file' in trap ? trap.file === 'snapshot' : trap.packets.every((type) => type === 'SNAP');

export interface ArmedTrap {
  isSprung(): boolean;
  /** Resolves at the very moment, where that can be known. */
  sprung?: Promise<unknown>;
  disarm(): void;
}

export function arm(trap: Trap, node: NodeId, cluster: Cluster): ArmedTrap {
  if ('file' in trap) {
    const { file, operation, skip, effect } = trap;
    const crash = { kind: 'crash', when: effect === 'crash-before' ? 'before' : 'after' } as const;
    const diskEffect: DiskRule['effect'] = effect.startsWith('crash') ? crash : { kind: 'block' };
    const rule = cluster.addDiskRule(node, {
      roles: [file],
      operations: [operation],
      skip,
      times: 1,
      effect: diskEffect,
    });
    return {
      isSprung: () => rule.hits() > 0,
      disarm: () => rule.lift(effect === 'stall-and-fail' ? 'EIO' : undefined),
    };
  }
  const { links } = cluster;
  const skipped = new Set<Packet>();
  const where = (packet: Packet): boolean => !(skipped.size < trap.skip ? skipped.add(packet) : skipped).has(packet);
  const filters: PacketFilter[] = [{ to: node }, { from: node }].map((end) => ({ ...end, type: trap.packets, where }));
  const watch = links.watch(filters);
  const rule = trap.effect === 'pass' ? undefined : trap.effect === 'cut' ? links.cutAt(filters) : links.hold(filters);
  return {
    isSprung: () => (rule ? rule.hits > 0 : watch.seen.length > 0),
    sprung: rule?.struck ?? watch.first(),
    disarm() {
      watch.stop();
      rule?.lift();
    },
  };
}

export function describeTrap(trap: Trap): string {
  const moment = 'file' in trap ? `${trap.operation} ${trap.skip + 1} of its ${trap.file}` : trap.packets.join('/');
  const effect = {
    cut: 'cut at',
    hold: `held for ${trap.afterMs} ms at`,
    pass: `${trap.afterMs} ms past`,
    'crash-before': 'crashed before',
    'crash-after': 'crashed after',
    stall: `stalled for ${trap.afterMs} ms at`,
    'stall-and-fail': `stalled for ${trap.afterMs} ms and failed at`,
  }[trap.effect];
  const blow = {
    none: '',
    kill: ', then killed',
    'kill-leader': ', then its leader was killed',
    'cut-leader': ', then its leader was cut off',
  }[trap.blow];
  return `${effect} ${moment}${blow}`;
}
