import type { Recorder } from '../recorder.js';
import type { Packet, PacketType } from './packet.js';
import type { Fate } from './pipe.js';

/** Which packets go into the history, besides those that are held or cut. Under load there are too many for all. */
export type TraceLevel = 'all' | 'moments';

const MOMENTS = new Set<PacketType>([
  'FOLLOWERINFO',
  'OBSERVERINFO',
  'LEADERINFO',
  'ACKEPOCH',
  'DIFF',
  'TRUNC',
  'SNAP',
  'NEWLEADER',
  'UPTODATE',
]);

function isWorthNoting({ type, operation }: Packet, level: TraceLevel): boolean {
  if (level === 'moments') return MOMENTS.has(type);
  return type !== 'PING' && type !== 'SNAPSHOT' && type !== 'BYTES' && operation !== 'ping';
}

export function tracePacket(recorder: Recorder, level: TraceLevel, packet: Packet, fate: Fate): void {
  if (fate === 'passed' && !isWorthNoting(packet, level)) return;
  const { from, to, port, type, zxid, session, operation } = packet;
  const detail = [operation, packet.detail].filter(Boolean).join(': ') || undefined;
  recorder.note('packet', { from, to, port, packet: type, fate, zxid, session, detail });
}
