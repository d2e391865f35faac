// The requests that change something, and so must go to the leader.
import { OPCODES } from '../../../protocol/codes.js';
import { type Codec, ProtocolError, type Reader } from '../../../protocol/jute.js';
import { OPERATIONS, operationName, type Request } from '../../../protocol/operations.js';
import type { Identity } from '../../../protocol/records.js';
import type { Session } from '../state/database.js';

const WRITES = [
  'create',
  'create2',
  'createContainer',
  'createTtl',
  'delete',
  'setData',
  'setAcl',
  'multi',
  'closeSession',
] as const;
export type WriteName = (typeof WRITES)[number];

export type Write =
  { [Op in WriteName]: { op: Op; request: Request<Op> } }[WriteName] | { op: 'createSession'; request: Session };

/** A client's write on its way to the leader. Each becomes exactly one transaction, even if it is refused. */
export interface Submission {
  sessionId: bigint;
  xid: number;
  write: Write;
  /** The request as it was received. */
  body: Buffer;
  identities: Identity[];
}

export const sessionCodec: Codec<Session> = {
  read: (reader) => ({ timeoutMs: reader.int(), password: reader.binary() ?? '' }),
  write: (writer, { timeoutMs, password }) => writer.int(timeoutMs).binary(password),
};

const WRITE_NAMES: ReadonlySet<string | undefined> = new Set(WRITES);

export function isWrite(op: string | undefined): op is WriteName {
  return WRITE_NAMES.has(op);
}

export function readWrite(opcode: number, body: Reader): Write {
  if (opcode === OPCODES.createSession) return { op: 'createSession', request: sessionCodec.read(body) };
  const op = operationName(opcode);
  if (!isWrite(op)) throw new ProtocolError(`a write of type ${opcode}`);
  return { op, request: OPERATIONS[op].request.read(body) } as Write;
}
