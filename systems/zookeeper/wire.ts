import type { TraceLevel, Wire } from '../../harness/net.js';
import type { Packet, PacketType } from '../../harness/packets.js';
import type { Recorder } from '../../harness/recorder.js';
import { Acknowledgements } from './acknowledgements.js';
import { CatchUpLog } from './catch-ups.js';
import type { DecoderOptions } from './decoders.js';
import { decodersFor } from './decoders.js';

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

export function zookeeperWire(options: DecoderOptions, recorder: Recorder): Wire {
  const logs = [new CatchUpLog(recorder), new Acknowledgements(recorder)];
  return {
    decoders: (port) => decodersFor(port, options),
    // Spelt out, so that every packet has the same shape.
    packetOf: ({ from, to, port }, { type, zxid, session, operation, detail }) => ({
      from,
      to,
      port,
      type,
      zxid,
      session,
      operation,
      detail,
    }),
    noteOf(packet, fate, level) {
      if (packet.port === 'quorum' && fate !== 'held') {
        const step = fate === 'cut' || packet.type === 'CLOSE' ? 'broke' : 'passed';
        for (const log of logs) log[step](packet);
      }
      if (fate === 'passed' && !isWorthNoting(packet, level)) return undefined;
      const { from, to, port, type, zxid, session, operation } = packet;
      const detail = [operation, packet.detail].filter(Boolean).join(': ') || undefined;
      return { from, to, port, packet: type, fate, zxid, session, detail };
    },
  };
}
