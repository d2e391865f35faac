// Chooses what a finding's message diagram shows.

import { cheapest, distinct } from '../../history/collections.js';
import type { NoteEvent } from '../../history/event.js';
import { secondsOf } from '../../history/format.js';
import { notesOf } from '../../history/history.js';
import type { Notes, Party } from '../../history/notes.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { SYNC_PACKETS } from './catch-ups.js';
import { type Clues, distanceFrom } from './clues.js';
import { describeFault, describeNote, describePacket, describeReply, describeRequest } from './describe.js';
import { isCall, isNote, type Recording, startOf } from './recording.js';
import { LEAD_SECONDS } from './story.js';

const MOST_PACKETS = 44;
const MOST_CHANGES = 24;
const LANDMARKS = new Set([...SYNC_PACKETS, 'NEWLEADER', 'UPTODATE']);

interface Message {
  kind: 'message';
  from: Party;
  to: Party;
  label: string;
  fate: Notes['packet']['fate'];
  /** It carries one of the finding's sessions or zxids. */
  concerned: boolean;
  packet?: string;
}

export type ExchangeRow = { index: number; seconds: number } & (
  | Message
  | { kind: 'change'; party: Party; label: string }
  /** A scenario's step or a fault begins. */
  | { kind: 'heading'; label: string }
  | { kind: 'gap'; packets: number }
);

export interface Exchange {
  parties: Party[];
  /** As the diagram begins. */
  leader?: Party;
  rows: ExchangeRow[];
}

type Packet = NoteEvent<'packet'>;

const stampOf = ({ index, time }: NoteEvent) => ({ index, seconds: secondsOf(time) });

/** Those that carry the finding's ids, those that the proxy tampered with, and those of followers catching up. */
function packetRows(packets: Packet[], clues: Clues): ExchangeRow[] {
  // A proposal names its session, but its acknowledgements and its commit name only the zxid.
  const zxids = packets.flatMap(({ value }) => (value.zxid && clues.ids.has(value.session ?? '') ? [value.zxid] : []));
  const ids = new Set([...clues.ids, ...zxids]);
  const concerns = ({ value }: Packet): boolean => ids.has(value.zxid ?? '') || ids.has(value.session ?? '');
  const weightOf = (packet: Packet): number => {
    const { fate, port, packet: name } = packet.value;
    // The calls that matter are drawn from the history, which knows their paths and outcomes.
    if (port === 'client' && fate === 'passed') return 0;
    if (concerns(packet)) return 100;
    if (fate === 'cut' || LANDMARKS.has(name)) return 30;
    return fate === 'passed' ? 0 : 1;
  };
  const remoteness = (packet: Packet): number => (distanceFrom(clues, startOf(packet)) + 0.05) / weightOf(packet);
  const chosen = new Set(cheapest(packets.filter(weightOf), MOST_PACKETS, remoteness));
  const rows: ExchangeRow[] = [];
  let skipped = 0;
  for (const packet of packets) {
    if (!chosen.has(packet)) {
      skipped++;
      continue;
    }
    const stamp = stampOf(packet);
    if (skipped > 0 && rows.length > 0) rows.push({ ...stamp, kind: 'gap', packets: skipped });
    skipped = 0;
    const { from, to, fate, packet: name } = packet.value;
    const label = describePacket(packet.value);
    rows.push({ ...stamp, kind: 'message', from, to, fate, label, packet: name, concerned: concerns(packet) });
  }
  return rows;
}

function callRows(call: Call): ExchangeRow[] {
  const common = { kind: 'message', fate: 'passed', concerned: true } as const;
  const sent = { index: call.invoked, seconds: startOf(call) };
  const request: ExchangeRow = { ...common, ...sent, from: 'client', to: call.node, label: describeRequest(call) };
  if (call.completed === Infinity) return [request];
  const ended = { index: call.completed, seconds: secondsOf(call.completedAt), label: describeReply(call) };
  return call.type === 'info'
    ? [request, { ...ended, kind: 'change', party: 'client', label: `no reply: ${call.error}` }]
    : [request, { ...common, ...ended, from: call.node, to: 'client' }];
}

function changeRows(notes: NoteEvent[], clues: Clues): ExchangeRow[] {
  return notes.flatMap((note): ExchangeRow[] =>
    note.f === 'node' || note.f === 'replica'
      ? [{ ...stampOf(note), kind: 'change', party: note.value.node, label: describeNote(note, clues.paths) }]
      : [],
  );
}

function termRows(recording: Recording): ExchangeRow[] {
  return recording.leadership.terms.map(({ leader, began }) => ({
    ...stampOf(began),
    kind: 'change',
    party: leader,
    label: recording.momentOf(began).what,
  }));
}

function headingRows({ history }: Recording): ExchangeRow[] {
  const heading = (nanoseconds: number, label: string): ExchangeRow => ({
    kind: 'heading',
    index: -1,
    seconds: secondsOf(nanoseconds),
    label,
  });
  return [
    ...notesOf(history, 'step').map(({ value }, at) => heading(value.startedAt, `Step ${at + 1}: ${value.name}`)),
    ...history.faults.flatMap((fault) =>
      fault.landed ? heading(fault.invokedAt, `Fault: ${describeFault(fault)}`) : [],
    ),
    ...notesOf(history, 'phase').flatMap(({ time, value }) =>
      value.name === 'heal' ? heading(time, 'All faults end, and the harness looks at what is left') : [],
    ),
  ];
}

/** Undefined if no packet of that time tells anything. */
export function chooseExchange(clues: Clues, recording: Recording): Exchange | undefined {
  const { stretch, session, proofs, writes } = clues;
  if (!stretch) return undefined;
  const { history, formedAt } = recording;
  const from = Math.min(stretch.from, Math.max(formedAt, stretch.from - LEAD_SECONDS));
  const isInTime = (seconds: number): boolean => seconds >= from && seconds <= stretch.to;
  const notes = history.notes.filter((note) => isInTime(startOf(note)) && note.f !== 'replica');
  const packets = packetRows(
    notes.filter((note) => note.f === 'packet'),
    clues,
  );
  if (packets.length === 0) return undefined;

  const opening = session && history.calls.find((call) => call.session === session && isInTime(startOf(call)));
  const calls = distinct([...(opening ? [opening] : []), ...proofs.filter(isCall), ...writes]).flatMap(callRows);
  const context = [
    ...changeRows(notes, clues),
    ...[...termRows(recording), ...headingRows(recording)].filter(({ seconds }) => isInTime(seconds)),
  ];
  const rows = [
    ...packets,
    ...calls,
    ...changeRows(
      proofs.filter(isNote).filter((note) => note.f === 'replica'),
      clues,
    ),
    ...cheapest(context, MOST_CHANGES, (row) => distanceFrom(clues, row.seconds)),
  ].sort((a, b) => a.seconds - b.seconds || a.index - b.index);
  const ends = rows.flatMap((row) =>
    row.kind === 'message' ? [row.from, row.to] : row.kind === 'change' ? [row.party] : [],
  );
  const atFirst = recording.leadership.situations.findLast(({ time }) => secondsOf(time) <= (rows[0]?.seconds ?? 0));
  return {
    parties: distinct<Party>(['client', ...recording.nodes, ...ends]).filter((party) => ends.includes(party)),
    leader: atFirst?.serving?.leader,
    rows,
  };
}
