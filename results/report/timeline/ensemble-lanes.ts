import { groupBy } from '../../../history/collections.js';
import type { NoteEvent } from '../../../history/event.js';
import { duration, secondsOf } from '../../../history/format.js';
import { notesOf } from '../../../history/history.js';
import type { NodeId } from '../../../history/ids.js';
import type { Phase, Role } from '../../../history/notes.js';
import type { Clues } from '../clues.js';
import {
  describeClock,
  describeFault,
  describeLanding,
  describeMembers,
  NODE_STATES,
  nodeName,
  STEP_OUTCOMES,
} from '../describe.js';
import { type Recording, startOf } from '../recording.js';
import type { Bar, Lane } from './data.js';

type State = Pick<Bar, 'style' | 'label' | 'detail'>;

const PHASES: Record<Phase, Omit<State, 'style'>> = {
  setup: { label: 'setup', detail: 'The ensemble forms.' },
  load: { label: 'load', detail: 'Clients work while faults strike.' },
  heal: { label: 'heal', detail: 'Every fault is ended, and each node must take a write.' },
  settle: { label: 'settle', detail: 'Abandoned sessions get the time to expire.' },
  final: { label: 'final reads and restarts', detail: 'Each replica is read, restarted and read again.' },
};

const ROLES: Record<Role, State> = {
  leader: { style: 'leader', label: 'leader' },
  standalone: { style: 'leader', label: 'standalone' },
  follower: { style: 'follower', label: 'follower' },
  unknown: { style: 'follower', label: 'role unknown' },
  observer: { style: 'follower', label: 'observer' },
  none: { style: 'idle', label: 'not serving' },
};

/** A bar for each stretch in which `stateAfter` gives one state. */
function stretches<Note extends NoteEvent>(notes: Note[], end: number, stateAfter: (note: Note) => State | undefined) {
  const bars: Bar[] = [];
  let open: Bar | undefined;
  for (const note of notes) {
    const state = stateAfter(note);
    if (state?.label === open?.label) continue;
    if (open) open.to = startOf(note);
    open = state && { ...state, from: startOf(note), to: end };
    if (open) bars.push(open);
  }
  return bars;
}

function roleBars(notes: (NoteEvent<'node'> | NoteEvent<'role'>)[], end: number): Bar[] {
  let role: Role = 'none';
  let halt: State | undefined;
  return stretches(notes, end, (note) => {
    if (note.f === 'role') role = note.value.role;
    else {
      const { state } = note.value;
      halt = state === 'started' || state === 'resumed' ? undefined : { style: 'down', label: NODE_STATES[state] };
      if (state === 'started') role = 'none';
    }
    return halt ?? ROLES[role];
  });
}

function nodeLanes(node: NodeId, { history, end }: Recording): Lane[] {
  const own = history.notes.filter(({ value }) => 'node' in value && value.node === node);
  const launches = own.filter((note) => note.f === 'node').filter((note) => note.value.release !== undefined);
  const releases = stretches(launches, end, ({ value }) => ({ style: 'plain', label: String(value.release) }));
  const clocks = stretches(
    own.filter((note) => note.f === 'clock'),
    end,
    ({ value }) => (describeClock(value) ? { style: 'fault', label: describeClock(value) } : undefined),
  );
  const changes = own.filter((note) => note.f === 'node' || note.f === 'role');
  return [
    { name: nodeName(node), bars: roleBars(changes, end) },
    { name: `${nodeName(node)} release`, bars: releases.length > 1 ? releases : [] },
    { name: `${nodeName(node)} clock`, bars: clocks },
  ];
}

function ruleBars({ history, end }: Recording): Bar[] {
  return [...groupBy(notesOf(history, 'rule'), (note) => note.value.id).values()].map(([begun, lifted]) => ({
    from: startOf(begun),
    to: lifted ? startOf(lifted) : begun.value.active ? end : startOf(begun),
    style: 'fault',
    label: begun.value.description,
  }));
}

function findingBars(findings: Clues[]): Bar[] {
  const firsts = [...groupBy(findings, ({ finding }) => finding.anomaly.type).values()].map(([first]) => first);
  return firsts.flatMap(({ finding, stretch }): Bar[] => {
    const style = finding.tolerated ? 'plain' : 'finding';
    const label = `${finding.title}: ${finding.anomaly.type}`;
    return stretch ? [{ ...stretch, style, label, detail: 'Click for the evidence.', finding: finding.id }] : [];
  });
}

/** What was done to the ensemble, and what each node made of it. */
export function ensembleLanes(recording: Recording, findings: Clues[]): Lane[] {
  const { history, end } = recording;
  const phases = stretches(notesOf(history, 'phase'), end, ({ value }) => ({ style: 'plain', ...PHASES[value.name] }));
  const steps = notesOf(history, 'step').map(
    (note, at): Bar => ({
      from: secondsOf(note.value.startedAt),
      to: startOf(note),
      style: note.value.outcome === 'done' ? 'plain' : 'missed',
      label: `${at + 1}. ${note.value.name}`,
      detail: STEP_OUTCOMES[note.value.outcome],
    }),
  );
  const faults = history.faults.map(
    (fault): Bar => ({
      from: startOf(fault),
      to: recording.endOf(fault),
      style: fault.landed ? 'fault' : 'missed',
      label: describeFault(fault),
      detail: describeLanding(fault),
    }),
  );
  const members = stretches(notesOf(history, 'members'), end, ({ value }) => ({
    style: 'plain',
    label: describeMembers(value),
  }));
  const stalls = notesOf(history, 'stall').map(
    (note): Bar => ({
      from: startOf(note) - note.value.ms / 1000,
      to: startOf(note),
      style: 'down',
      label: `the harness stalled for ${duration(note.value.ms)}`,
    }),
  );
  return [
    { name: 'findings', bars: findingBars(findings) },
    { name: 'phase', bars: phases },
    { name: 'steps', bars: steps },
    { name: 'faults', bars: faults },
    { name: 'links and disks', bars: ruleBars(recording) },
    { name: 'members', bars: members },
    ...recording.nodes.flatMap((node) => nodeLanes(node, recording)),
    { name: 'harness stalls', bars: stalls },
  ]
    .filter((lane) => lane.bars.length > 0)
    .map(({ name, bars }) => ({ name, bars: bars.sort((a, b) => a.from - b.from) }));
}
