// The records that requests and replies are built from, and the handshake.
import { type Codec, NO_BYTES } from './jute.js';

export interface Stat {
  czxid: bigint;
  mzxid: bigint;
  ctime: number;
  mtime: number;
  version: number;
  cversion: number;
  aversion: number;
  ephemeralOwner: bigint;
  dataLength: number;
  numChildren: number;
  pzxid: bigint;
}

export const statCodec: Codec<Stat> = {
  read: (reader) => ({
    czxid: reader.long(),
    mzxid: reader.long(),
    ctime: reader.millis(),
    mtime: reader.millis(),
    version: reader.int(),
    cversion: reader.int(),
    aversion: reader.int(),
    ephemeralOwner: reader.long(),
    dataLength: reader.int(),
    numChildren: reader.int(),
    pzxid: reader.long(),
  }),
  write(writer, stat) {
    writer.long(stat.czxid).long(stat.mzxid).millis(stat.ctime).millis(stat.mtime);
    writer.int(stat.version).int(stat.cversion).int(stat.aversion).long(stat.ephemeralOwner);
    writer.int(stat.dataLength).int(stat.numChildren).long(stat.pzxid);
  },
};

export interface Identity {
  scheme: string;
  id: string;
}

export const identityCodec: Codec<Identity> = {
  read: (reader) => ({ scheme: reader.string(), id: reader.string() }),
  write: (writer, { scheme, id }) => writer.string(scheme).string(id),
};

export interface Acl extends Identity {
  perms: number;
}

export const aclCodec: Codec<Acl> = {
  read: (reader) => ({ perms: reader.int(), scheme: reader.string(), id: reader.string() }),
  write: (writer, { perms, scheme, id }) => writer.int(perms).string(scheme).string(id),
};

export const PASSWORD_LENGTH = 16;

/** A timeout of 0 in the response says that the session has expired. */
export interface ConnectResponse {
  timeoutMs: number;
  sessionId: bigint;
  password: Buffer;
  /** Clients and servers before 3.4 leave it out. */
  readOnly?: boolean;
}

/** A session id of 0 asks for a new session. */
export interface ConnectRequest extends ConnectResponse {
  lastZxidSeen: bigint;
}

const PROTOCOL_VERSION = 0;

const sessionFields: Codec<ConnectResponse> = {
  read: (reader) => ({
    timeoutMs: reader.int(),
    sessionId: reader.long(),
    password: reader.buffer() ?? NO_BYTES,
    readOnly: reader.remaining > 0 ? reader.bool() : undefined,
  }),
  write(writer, { timeoutMs, sessionId, password, readOnly }) {
    writer.int(timeoutMs).long(sessionId).buffer(password);
    if (readOnly !== undefined) writer.bool(readOnly);
  },
};

export const connectRequestCodec: Codec<ConnectRequest> = {
  read(reader) {
    reader.int();
    return { lastZxidSeen: reader.long(), ...sessionFields.read(reader) };
  },
  write: (writer, request) => sessionFields.write(writer.int(PROTOCOL_VERSION).long(request.lastZxidSeen), request),
};

export const connectResponseCodec: Codec<ConnectResponse> = {
  read(reader) {
    reader.int();
    return sessionFields.read(reader);
  },
  write: (writer, response) => sessionFields.write(writer.int(PROTOCOL_VERSION), response),
};

export interface RequestHeader {
  xid: number;
  opcode: number;
}

export const requestHeaderCodec: Codec<RequestHeader> = {
  read: (reader) => ({ xid: reader.int(), opcode: reader.int() }),
  write: (writer, { xid, opcode }) => writer.int(xid).int(opcode),
};

/** A body follows only if `error` is 0. */
export interface ReplyHeader {
  xid: number;
  zxid: bigint;
  error: number;
}

export const replyHeaderCodec: Codec<ReplyHeader> = {
  read: (reader) => ({ xid: reader.int(), zxid: reader.long(), error: reader.int() }),
  write: (writer, { xid, zxid, error }) => writer.int(xid).long(zxid).int(error),
};

/** The body of a reply whose xid is `XIDS.notification`. */
export interface WatchEvent {
  type: number;
  state: number;
  path: string;
}

export const watchEventCodec: Codec<WatchEvent> = {
  read: (reader) => ({ type: reader.int(), state: reader.int(), path: reader.string() }),
  write: (writer, { type, state, path }) => writer.int(type).int(state).string(path),
};
