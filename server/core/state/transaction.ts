// A transaction is what the leader has decided. Applying it checks nothing, so every replica gets the same result.
import { OPCODES } from '../../../protocol/codes.js';
import { type Codec, ProtocolError, Reader, type Writer } from '../../../protocol/jute.js';
import { type TransactionHeader, transactionHeaderCodec } from '../../../protocol/quorum.js';
import { type Acl, aclCodec } from '../../../protocol/records.js';

/** A znode's bytes, one character each. */
export type Data = string | null;

export type Change =
  /** `create2` is answered with the znode's Stat. `owner` is as in a Znode. */
  | { op: 'create' | 'create2'; path: string; data: Data; acl: Acl[]; owner: bigint }
  | { op: 'delete'; path: string }
  | { op: 'setData'; path: string; data: Data }
  | { op: 'setAcl'; path: string; acl: Acl[] }
  | { op: 'createSession'; timeoutMs: number; password: string }
  | { op: 'closeSession' }
  | { op: 'check' }
  | { op: 'error'; error: number };

/** The `origin` of what the leader does of its own accord. */
export const NO_ORIGIN = -1;

export interface Transaction extends TransactionHeader {
  /** The server whose client waits for the answer. */
  origin: number;
  changes: Change[];
  /** All of the above, as it is sent and logged. */
  bytes: Buffer;
}

const changeCodec: Codec<Change> = {
  read(reader) {
    const code = reader.int();
    switch (code) {
      case OPCODES.create:
      case OPCODES.create2: {
        const op = code === OPCODES.create ? 'create' : 'create2';
        return { op, path: reader.string(), data: reader.binary(), acl: reader.list(aclCodec), owner: reader.long() };
      }
      case OPCODES.delete:
        return { op: 'delete', path: reader.string() };
      case OPCODES.setData:
        return { op: 'setData', path: reader.string(), data: reader.binary() };
      case OPCODES.setAcl:
        return { op: 'setAcl', path: reader.string(), acl: reader.list(aclCodec) };
      case OPCODES.createSession:
        return { op: 'createSession', timeoutMs: reader.int(), password: reader.binary() ?? '' };
      case OPCODES.closeSession:
        return { op: 'closeSession' };
      case OPCODES.check:
        return { op: 'check' };
      case OPCODES.error:
        return { op: 'error', error: reader.int() };
      default:
        throw new ProtocolError(`a change of unknown type ${code}`);
    }
  },
  write(writer, change) {
    writer.int(OPCODES[change.op]);
    switch (change.op) {
      case 'create':
      case 'create2':
        writer.string(change.path).binary(change.data).list(aclCodec, change.acl).long(change.owner);
        break;
      case 'delete':
        writer.string(change.path);
        break;
      case 'setData':
        writer.string(change.path).binary(change.data);
        break;
      case 'setAcl':
        writer.string(change.path).list(aclCodec, change.acl);
        break;
      case 'createSession':
        writer.int(change.timeoutMs).binary(change.password);
        break;
      case 'error':
        writer.int(change.error);
    }
  },
};

function transactionOf(header: TransactionHeader, origin: number, changes: Change[], bytes: Buffer): Transaction {
  const { sessionId, xid, zxid, time, type } = header;
  return { sessionId, xid, zxid, time, type, origin, changes, bytes };
}

export function makeTransaction(
  writer: Writer,
  header: TransactionHeader,
  origin: number,
  changes: Change[],
): Transaction {
  transactionHeaderCodec.write(writer, header);
  return transactionOf(header, origin, changes, writer.int(origin).list(changeCodec, changes).take());
}

export function readTransaction(bytes: Buffer): Transaction {
  const reader = new Reader(bytes);
  return transactionOf(transactionHeaderCodec.read(reader), reader.int(), reader.list(changeCodec), bytes);
}
