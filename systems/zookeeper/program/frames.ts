// Reads more of a program's packets than the proxy does. A frame that cannot be read says nothing.

import type { Packet } from '../../../harness/packets.js';
import { CREATE_MODES } from '../../../protocol/codes.js';
import { ProtocolError, Reader } from '../../../protocol/jute.js';
import type { Step } from '../../../protocol/operations.js';
import { OPERATIONS } from '../../../protocol/operations.js';
import { replyHeaderCodec, requestHeaderCodec } from '../../../protocol/records.js';

export interface Change {
  kind: 'create' | 'delete' | 'setData';
  path: string;
  isEphemeral?: boolean;
  isSequential?: boolean;
}

const CREATES = ['create', 'create2', 'createContainer', 'createTtl'] as const;
const WRITES = [...CREATES, 'delete', 'setData'] as const;

export function readFrame<T>({ bytes }: Packet, read: (reader: Reader) => T): T | undefined {
  try {
    return bytes && read(new Reader(bytes, 4));
  } catch (error) {
    if (error instanceof ProtocolError) return undefined;
    throw error;
  }
}

/** The xid of a CALL or a REPLY; 0 if it cannot be read. */
export function xidOf(packet: Packet): number {
  return readFrame(packet, (reader) => reader.int()) ?? 0;
}

function changeOf(step: Step): Change[] {
  const { op, path } = step;
  if (op === 'delete' || op === 'setData') return [{ kind: op, path }];
  if (!('flags' in step)) return [];
  const isSequential = step.flags === CREATE_MODES['ephemeral-sequential'];
  return [{ kind: 'create', path, isSequential, isEphemeral: isSequential || step.flags === CREATE_MODES.ephemeral }];
}

export function changesAskedBy(call: Packet): Change[] {
  const op = call.operation === 'multi' ? 'multi' : WRITES.find((write) => write === call.operation);
  if (op === undefined) return [];
  const steps = readFrame(call, (reader) => {
    requestHeaderCodec.read(reader);
    if (op === 'multi') return OPERATIONS.multi.request.read(reader).steps;
    return [{ op, ...OPERATIONS[op].request.read(reader) } as Step];
  });
  return steps?.flatMap(changeOf) ?? [];
}

export function pathListedBy(call: Packet): string | undefined {
  if (call.operation !== 'getChildren' && call.operation !== 'getChildren2') return undefined;
  return readFrame(call, (reader) => {
    requestHeaderCodec.read(reader);
    return reader.string();
  });
}

/** For a reply whose header has no error: the znodes that it made, in order. Undefined for a multi that failed. */
export function createdPathsIn(reply: Packet): string[] | undefined {
  return readFrame(reply, (reader) => {
    replyHeaderCodec.read(reader);
    if (reply.operation !== 'multi') return CREATES.some((op) => op === reply.operation) ? [reader.string()] : [];
    const { results } = OPERATIONS.multi.reply.read(reader);
    if (results.some(({ op }) => op === 'error')) return undefined;
    return results.flatMap((result) => ('path' in result ? result.path : []));
  });
}
