import { groupBy } from '../../../history/collections.js';
import type { NoteEvent } from '../../../history/event.js';
import { duration, secondsOf } from '../../../history/format.js';
import { notesOf } from '../../../history/history.js';
import type { NodeId } from '../../../history/ids.js';
import type { Phase } from '../../../history/notes.js';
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
import type { Position } from '../leadership.js';
import { type Recording, startOf } from '../recording.js';
import { claimLanes } from './claim-lanes.js';
import type { Bar, Lane, Stretch } from './data.js';
import { programLanes } from './program-lanes.js';
import { type State, stretches } from './stretches.js';

const PHASES: Record<Phase, Omit<State, 'style'>> = {
  setup: { label: 'setup', detail: 'The ensemble forms.' },
  load: { label: 'load', detail: 'Clients work while faults strike.' },
  heal: { label: 'heal', detail: 'Every fault is ended, and each node must take a write.' },
  settle: { label: 'settle', detail: 'Abandoned sessions get the time to expire.' },
  final: { label: 'final reads and restarts', detail: 'Each replica is read, restarted and read again.' },
};

const POSITIONS: Record<Exclude<Position['is'], 'down'>, State> = {
  leader: { style: 'leader', label: 'leader' },
  standalone: { style: 'leader', label: 'standalone' },
  follower: { style: 'follower', label: 'follower' },
  unknown: { style: 'follower', label: 'role unknown' },
  observer: { style: 'follower', label: 'observer' },
  none: { style: 'idle', label: 'not serving' },
  joining: {
    style: 'idle',
    label: 'joining',
    detail: 'It has asked a leader to take it in, and has not caught up yet.',
  },
  forming: { style: 'idle', label: 'seeks a quorum' },
  leaderless: { style: 'idle', label: 'has lost its leader' },
  'cut-off': { style: 'idle', label: 'cut off from its leader', detail: 'It may still answer reads.' },
  deposed: { style: 'adrift', label: 'deposed', detail: 'A later epoch has begun, and this node may not know it yet.' },
  'without-quorum': { style: 'adrift', label: 'leader without a quorum' },
};

function stateOf(position: Position | undefined): State | undefined {
  if (!position) return undefined;
  if (position.is === 'down') return { style: 'down', label: NODE_STATES[position.state] };
  const state = POSITIONS[position.is];
  return position.epoch === undefined ? state : { ...state, label: `${state.label}, epoch ${position.epoch}` };
}

/** Polls are too few to say when there was no quorum. */
function quorumBars({ leadership: { source, situations }, end }: Recording): Bar[] {
  return stretches(source === 'packets' ? situations : [], end, ({ serving }) =>
    serving
      ? {
          style: 'leader',
          label: `${nodeName(serving.leader)} leads${serving.epoch === undefined ? '' : ` epoch ${serving.epoch}`}`,
        }
      : {
          style: 'adrift',
          label: 'no quorum',
          detail: 'No leader is followed by a majority that is running and that it can reach.',
        },
  );
}

function nodeLanes(node: NodeId, { history, end, leadership }: Recording): Lane[] {
  const own = history.notes.filter(({ value }) => 'node' in value && value.node === node);
  const launches = own.filter((note) => note.f === 'node').filter((note) => note.value.release !== undefined);
  const releases = stretches(launches, end, ({ value }) => ({ style: 'plain', label: String(value.release) }));
  const clocks = stretches(
    own.filter((note) => note.f === 'clock'),
    end,
    ({ value }) => (describeClock(value) ? { style: 'fault', label: describeClock(value) } : undefined),
  );
  return [
    {
      name: nodeName(node),
      bars: stretches(leadership.situations, end, ({ positions }) => stateOf(positions.get(node))),
    },
    { name: `${nodeName(node)} release`, bars: releases.length > 1 ? releases : [] },
    { name: `${nodeName(node)} clock`, bars: clocks },
  ];
}

function ruleBars({ history, end }: Recording): Bar[] {
  const isOfMisses = ({ index }: NoteEvent): boolean => {
    const inForce = history.faults.filter(({ invoked, completed }) => invoked < index && index < completed);
    return inForce.length > 0 && inForce.every(({ landed, completed }) => !landed && completed < Infinity);
  };
  return [...groupBy(notesOf(history, 'rule'), (note) => note.value.id).values()].map(([begun, lifted]) => ({
    from: startOf(begun),
    to: lifted ? startOf(lifted) : begun.value.active ? end : startOf(begun),
    style: isOfMisses(begun) ? 'missed' : 'fault',
    label: begun.value.description,
  }));
}

function findingBars(findings: Clues[]): Bar[] {
  const firsts = [...groupBy(findings, ({ finding }) => finding.id.replace(/[a-z]$/, '')).values()].map(
    ([first]) => first,
  );
  return firsts.flatMap(({ finding, stretch }): Bar[] => {
    const style = finding.tolerated ? 'plain' : 'finding';
    const label = `${finding.title}: ${finding.anomaly.type}`;
    return stretch ? [{ ...stretch, style, label, detail: 'Click for the evidence.', finding: finding.id }] : [];
  });
}

/** What was done to the ensemble, and what each node made of it. */
export function ensembleLanes(recording: Recording, findings: Clues[], quietPoints: Stretch[]): Lane[] {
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
    {
      name: 'quiet points',
      bars: quietPoints.map((point): Bar => ({ ...point, style: 'plain', label: 'quiet point' })),
    },
    { name: 'steps', bars: steps },
    { name: 'faults', bars: faults },
    { name: 'links and disks', bars: ruleBars(recording) },
    { name: 'members', bars: members },
    { name: 'quorum', bars: quorumBars(recording) },
    ...recording.nodes.flatMap((node) => nodeLanes(node, recording)),
    ...programLanes(recording),
    ...claimLanes(recording),
    { name: 'harness stalls', bars: stalls },
  ]
    .filter((lane) => lane.bars.length > 0)
    .map(({ name, bars }) => ({ name, bars: bars.sort((a, b) => a.from - b.from) }));
}
