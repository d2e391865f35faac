// Chooses what a finding's message diagram shows.
import type { NoteEvent } from '../../history/event.js';
import { notesOf } from '../../history/history.js';
import type { Notes, Party } from '../../history/notes.js';
import { cheapest, distinct } from '../collections.js';
import { secondsOf } from '../format.js';
import { type Clues, distanceFrom } from './clues.js';
import { describeNote, describePacket, describeReply, describeRequest } from './describe.js';
import { isCall, type Recording, startOf } from './recording.js';

const MOST_PACKETS = 44;
/** The packets with which a follower catches up, where most lost data is lost. */
export const SYNC_PACKETS = ['DIFF', 'TRUNC', 'SNAP'];
const LANDMARKS = new Set([...SYNC_PACKETS, 'NEWLEADER', 'UPTODATE']);

export type ExchangeRow = { index: number; seconds: number } & (
  | { kind: 'message'; from: Party; to: Party; label: string; fate: Notes['packet']['fate']; concerned: boolean }
  | { kind: 'change'; party: Party; label: string }
  | { kind: 'gap'; packets: number }
);

export interface Exchange {
  parties: Party[];
  rows: ExchangeRow[];
}

type Packet = NoteEvent<'packet'>;

const stampOf = ({ index, time }: NoteEvent) => ({ index, seconds: secondsOf(time) });

function concerns({ ids }: Clues, { value }: Packet): boolean {
  return ids.has(value.zxid ?? '') || ids.has(value.session ?? '');
}

function choosePackets(packets: Packet[], given: Clues): ExchangeRow[] {
  // A proposal names its session, but its acknowledgements and its commit name only the zxid.
  const zxids = packets.flatMap(({ value }) => (value.zxid && given.ids.has(value.session ?? '') ? [value.zxid] : []));
  const clues = { ...given, ids: new Set([...given.ids, ...zxids]) };
  const remoteness = (packet: Packet): number => {
    const seconds = distanceFrom(clues, startOf(packet)) + 0.05;
    if (concerns(clues, packet)) return seconds / 1000;
    if (packet.value.fate === 'cut' || LANDMARKS.has(packet.value.packet)) return seconds / 100;
    return packet.value.fate === 'passed' ? seconds : seconds / 10;
  };
  const chosen = new Set(cheapest(packets, MOST_PACKETS, remoteness));
  const rows: ExchangeRow[] = [];
  let skipped = 0;
  for (const packet of packets) {
    if (!chosen.has(packet)) {
      skipped++;
      continue;
    }
    if (skipped > 0 && rows.length > 0) rows.push({ ...stampOf(packet), kind: 'gap', packets: skipped });
    skipped = 0;
    const { from, to, fate } = packet.value;
    const label = describePacket(packet.value);
    rows.push({ ...stampOf(packet), kind: 'message', from, to, fate, label, concerned: concerns(clues, packet) });
  }
  return rows;
}

function callRows(clues: Clues): ExchangeRow[] {
  return distinct([...clues.proofs.filter(isCall), ...clues.writes]).flatMap((call): ExchangeRow[] => {
    const common = { kind: 'message', fate: 'passed', concerned: true } as const;
    const sent = { index: call.invoked, seconds: startOf(call) };
    const request: ExchangeRow = { ...common, ...sent, from: 'client', to: call.node, label: describeRequest(call) };
    if (call.completed === Infinity) return [request];
    const ended = { index: call.completed, seconds: secondsOf(call.completedAt), label: describeReply(call) };
    return call.type === 'info'
      ? [request, { ...ended, kind: 'change', party: 'client', label: `no reply: ${call.error}` }]
      : [request, { ...common, ...ended, from: call.node, to: 'client' }];
  });
}

/** Undefined for a run that recorded no packets. */
export function chooseExchange(clues: Clues, recording: Recording): Exchange | undefined {
  const packets = notesOf(recording.history, 'packet');
  if (packets.length === 0 || clues.times.length === 0) return undefined;
  const messages = [...choosePackets(packets, clues), ...callRows(clues)];
  const first = Math.min(...messages.map((row) => row.index));
  const last = Math.max(...messages.map((row) => row.index));
  const changes = recording.history.notes.flatMap((note): ExchangeRow[] =>
    note.index > first && note.index < last && (note.f === 'node' || note.f === 'role')
      ? [{ ...stampOf(note), kind: 'change', party: note.value.node, label: describeNote(note) }]
      : [],
  );
  const nearChanges = cheapest(changes, MOST_PACKETS / 2, (row) => distanceFrom(clues, row.seconds));
  const rows = [...messages, ...nearChanges].sort((a, b) => a.index - b.index);
  const ends = messages.flatMap((row) => (row.kind === 'message' ? [row.from, row.to] : []));
  return { parties: distinct<Party>(['client', ...recording.nodes, ...ends]), rows };
}
