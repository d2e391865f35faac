// What happened in a run, in words.

import type { NoteEvent } from '../../history/event.js';
import { clip, count, duration, plural } from '../../history/format.js';
import type { FaultCall, OperationCall } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Notes, Party } from '../../history/notes.js';
import { withoutStamp } from '../../history/server-log.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { type MultiStep, NO_SUCH_VERSION } from '../../systems/zookeeper/history/requests.js';
import { withoutHome } from '../home-paths.js';
import { describeProgramNote } from './describe-clients.js';

const LONGEST_DATA = 48;
const LONGEST_VALUE = 200;

export function nodeName(node: NodeId): string {
  return `node ${node}`;
}

export function nodeNames(nodes: readonly NodeId[]): string {
  return `node${nodes.length > 1 ? 's' : ''} ${nodes.join(', ')}`;
}

export function partyName(party: Party): string {
  return party === 'client' ? 'clients' : nodeName(party);
}

export function quote(data: string): string {
  return JSON.stringify(clip(data, LONGEST_DATA));
}

/** A value of which we know nothing: JSON, spaced so that it can wrap, and with no quotes around plain keys. */
function describeValue(value: unknown): string {
  const text = (JSON.stringify(value) ?? '').replace(/"(\w+)":|("(?:[^"\\]|\\.)*")(:?)|,/g, (_, key, string, colon) =>
    key ? `${key}: ` : string ? `${string}${colon && ': '}` : ', ',
  );
  return clip(text, LONGEST_VALUE);
}

function ifVersion(version: number): string {
  return version === -1 ? '' : ` if version ${version}`;
}

function describeStep(step: MultiStep): string {
  if (step.f === 'create') return `create ${step.mode === 'persistent' ? '' : `${step.mode} `}${step.path}`;
  return `${step.f} ${step.path}${step.f === 'setData' ? ` ${quote(step.data)}` : ''}${ifVersion(step.version)}`;
}

/** A write to the root that cannot change it. Its reply shows that the node has caught up with the leader. */
export function isBareBarrier(call: Call): boolean {
  if (call.f === 'setData') return call.value.path === '/' && call.value.version === NO_SUCH_VERSION;
  return call.f === 'multi' && call.value.steps.every((step) => step.f === 'check' && step.path === '/');
}

export function describeRequest(call: Call): string {
  if (isBareBarrier(call)) return 'barrier';
  switch (call.f) {
    case 'connect':
      return call.value.resume ? `resume session ${call.value.resume}` : 'open a session';
    case 'close':
      return 'close the session';
    case 'create':
    case 'delete':
    case 'setData':
      return describeStep({ ...call.value, f: call.f } as MultiStep);
    case 'multi':
      return `multi: ${clip(call.value.steps.map(describeStep).join('; '), LONGEST_VALUE)}`;
    case 'multiRead':
      return `multiRead ${clip(call.value.paths.join(' '), LONGEST_VALUE)}`;
    case 'setWatches':
      return `setWatches since ${call.value.since}`;
    case 'addAuth':
      return `addAuth ${call.value.scheme}`;
    default: {
      const { path, watch } = call.value as { path?: string; watch?: boolean };
      return `${call.f} ${path ?? ''}${watch ? ' and watch' : ''}`;
    }
  }
}

export function describeReply(call: Call): string {
  if (call.type !== 'ok') return call.type === 'fail' ? call.error : `${call.error}: it may have taken effect`;
  switch (call.f) {
    case 'connect':
      return `session ${call.value.session}, timeout ${duration(call.value.grantedMs)}`;
    case 'create':
      return call.value.created === call.value.path ? 'ok' : call.value.created;
    case 'getData':
      return `${quote(call.value.data)}, version ${call.value.stat.version}`;
    case 'exists':
    case 'setData':
      return `version ${call.value.stat.version}`;
    case 'getChildren':
      return plural(call.value.children.length, 'child', 'children');
    default:
      return 'ok';
  }
}

export function describeOperation(operation: OperationCall): string {
  return `${operation.f} ${describeValue(operation.type === 'ok' ? operation.value : operation.input)}`;
}

/** What it did is in its evidence. Its value is the plan for it, which is for replaying. */
export function describeFault({ f, nodes, landed, completed }: FaultCall): string {
  if (!landed && completed < Infinity) return `${f} that did not land`;
  return nodes?.length ? `${f} of ${nodeNames(nodes)}` : f;
}

export function describeMembers({ voters, observers }: Notes['members']): string {
  return `voters ${voters.join(', ')}${observers.length > 0 ? `; observers ${observers.join(', ')}` : ''}`;
}

export function describeLanding({ landed, evidence, completed }: FaultCall): string {
  if (completed === Infinity) return 'the run ended first';
  return `${landed ? 'landed' : 'did not land'}${evidence ? `: ${evidence}` : ''}`;
}

/** Empty for a clock that is right. */
export function describeClock({ offsetMs, driftRate, strobe }: Notes['clock']): string {
  return [
    offsetMs !== 0 && `${duration(Math.abs(offsetMs))} ${offsetMs > 0 ? 'ahead' : 'behind'}`,
    driftRate && `drifting by ${duration(driftRate * 1000)} a second`,
    strobe?.amplitudeMs && `jumping by ${duration(strobe.amplitudeMs)} every ${duration(strobe.periodMs)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export function describePacket({ packet, zxid, session, detail }: Notes['packet']): string {
  return [packet, zxid, detail, !zxid && session && `session ${session}`].filter(Boolean).join(' ');
}

/** Says which of `paths` the tree had. */
function describeReading({ entries }: Notes['replica'], paths: readonly string[]): string {
  const sought = paths.filter((path) => path !== '/');
  const present = sought.filter((path) => entries.some((entry) => entry.path === path));
  const absent = sought.filter((path) => !present.includes(path));
  return [
    `its whole tree is read: ${plural(entries.length, 'znode')}`,
    present.length > 0 && `with ${present.join(', ')}`,
    absent.length > 0 && `without ${absent.join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ');
}

export const NODE_STATES: Record<Notes['node']['state'], string> = {
  started: 'started',
  killed: 'killed',
  stopped: 'stopped',
  paused: 'paused',
  resumed: 'resumed',
  crashed: 'crashed by a disk fault',
  exited: 'exited by itself',
};

export const STEP_OUTCOMES: Record<Notes['step']['outcome'], string> = {
  done: 'done',
  'timed-out': 'did not happen, which the scenario allows',
  'not-reached': 'not reached',
};

/** `paths` are those that the reader is interested in. */
export function describeNote(note: NoteEvent, paths: readonly string[] = []): string {
  switch (note.f) {
    case 'node':
      return `${NODE_STATES[note.value.state]}${note.value.release ? ` as ${note.value.release}` : ''}`;
    case 'role':
      return note.value.role === 'none' ? 'stops serving' : `serves as ${note.value.role}`;
    case 'clock':
      return `clock ${describeClock(note.value) || 'put right'}`;
    case 'rule':
      return `${note.value.active ? 'begins' : 'ends'}: ${note.value.description}`;
    case 'packet': {
      const { from, to, fate } = note.value;
      return `${describePacket(note.value)}, ${partyName(from)} to ${partyName(to)}, ${fate}`;
    }
    case 'watch':
      return `hears ${note.value.event} of ${note.value.path}`;
    case 'disconnect':
      return note.value.by === 'client' ? 'drops its connection' : 'the server ends the connection';
    case 'recovery':
      return `${note.value.serving ? 'takes a write' : 'still takes no write'} after ${duration(note.value.waitedMs)}`;
    case 'replica':
      return describeReading(note.value, paths);
    case 'members':
      return `the members become: ${describeMembers(note.value)}`;
    case 'preload':
      return `${count(note.value.lost)} of the ${plural(note.value.written, 'preloaded znode')} are lost or altered`;
    case 'cut-off':
      return `ends the load early, having found ${note.value.finding}`;
    case 'stall':
      return `did not run for ${duration(note.value.ms)}`;
    case 'step':
      return `step "${note.value.name}": ${STEP_OUTCOMES[note.value.outcome]}`;
    case 'protocol-error':
      return `is sent ${note.value.detail}`;
    case 'exception':
      return `a thread dies: ${withoutHome(note.value.lines.slice(0, 2).map(withoutStamp).join(' '))}`;
    case 'trouble':
      return withoutHome(note.value.cause);
    default:
      return describeProgramNote(note) ?? `${note.f} ${describeValue(note.value)}`;
  }
}
