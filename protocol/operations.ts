// The body of each request and of its reply.
import { OPCODE_NAMES, OPCODES } from './codes.js';
import { type Codec, NO_BYTES, ProtocolError, type Reader, stringCodec, Writer } from './jute.js';
import { type Acl, aclCodec, type Identity, identityCodec, type Stat, statCodec } from './records.js';

type Nothing = Record<never, never>;
type Path = { path: string };
type PathAndWatch = { path: string; watch: boolean };
type PathAndVersion = { path: string; version: number };
type PathAndStat = { path: string; stat: Stat };
type WatchQuery = { path: string; type: number };
export type CreateRequest = { path: string; data: Buffer | null; acl: Acl[]; flags: number };
export type OneShotWatches = { since: bigint; data: string[]; exist: string[]; child: string[] };
export type AllWatches = OneShotWatches & { persistent: string[]; recursive: string[] };

/** The operations that can also be a step of a multi or a multiRead. */
interface StepOperations {
  create: { request: CreateRequest; reply: Path };
  create2: { request: CreateRequest; reply: PathAndStat };
  createContainer: { request: CreateRequest; reply: PathAndStat };
  createTtl: { request: CreateRequest & { ttlMs: number }; reply: PathAndStat };
  delete: { request: PathAndVersion; reply: Nothing };
  setData: { request: PathAndVersion & { data: Buffer | null }; reply: { stat: Stat } };
  check: { request: PathAndVersion; reply: Nothing };
  getData: { request: PathAndWatch; reply: { data: Buffer | null; stat: Stat } };
  getChildren: { request: PathAndWatch; reply: { children: string[] } };
}

export type StepName = keyof StepOperations;
export type Step<Op extends StepName = StepName> = { [O in Op]: { op: O } & StepOperations[O]['request'] }[Op];
/** In a multi that failed, every result is an error: 0 before the culprit, its own code, and then -2. */
export type StepResult =
  { [O in StepName]: { op: O } & StepOperations[O]['reply'] }[StepName] | { op: 'error'; error: number };

export interface Operations extends StepOperations {
  exists: { request: PathAndWatch; reply: { stat: Stat } };
  getChildren2: { request: PathAndWatch; reply: { children: string[]; stat: Stat } };
  getAcl: { request: Path; reply: { acl: Acl[]; stat: Stat } };
  setAcl: { request: PathAndVersion & { acl: Acl[] }; reply: { stat: Stat } };
  sync: { request: Path; reply: Path };
  ping: { request: Nothing; reply: Nothing };
  multi: { request: { steps: Step[] }; reply: { results: StepResult[] } };
  multiRead: { request: { steps: Step[] }; reply: { results: StepResult[] } };
  checkWatches: { request: WatchQuery; reply: Nothing };
  removeWatches: { request: WatchQuery; reply: Nothing };
  addWatch: { request: { path: string; mode: number }; reply: Nothing };
  setWatches: { request: OneShotWatches; reply: Nothing };
  setWatches2: { request: AllWatches; reply: Nothing };
  auth: { request: { scheme: string; credentials: Buffer }; reply: Nothing };
  getEphemerals: { request: { prefix: string }; reply: { paths: string[] } };
  getAllChildrenNumber: { request: Path; reply: { count: number } };
  whoAmI: { request: Nothing; reply: { identities: Identity[] } };
  closeSession: { request: Nothing; reply: Nothing };
  /** Only the form that holds whatever the present list's version is. */
  reconfig: {
    request: { joining?: string; leaving?: string; members?: string };
    reply: StepOperations['getData']['reply'];
  };
}

export type OperationName = keyof Operations;
export type Request<Op extends OperationName> = Operations[Op]['request'];
export type Reply<Op extends OperationName> = Operations[Op]['reply'];
type CodecsOf<Names extends OperationName> = {
  [Op in Names]: { request: Codec<Request<Op>>; reply: Codec<Reply<Op>> };
};

const nothing: Codec<Nothing> = { read: () => ({}), write() {} };
const path: Codec<Path> = {
  read: (reader) => ({ path: reader.string() }),
  write: (writer, value) => writer.string(value.path),
};
const pathAndWatch: Codec<PathAndWatch> = {
  read: (reader) => ({ path: reader.string(), watch: reader.bool() }),
  write: (writer, value) => writer.string(value.path).bool(value.watch),
};
const pathAndVersion: Codec<PathAndVersion> = {
  read: (reader) => ({ path: reader.string(), version: reader.int() }),
  write: (writer, value) => writer.string(value.path).int(value.version),
};
const pathAndStat: Codec<PathAndStat> = {
  read: (reader) => ({ path: reader.string(), stat: statCodec.read(reader) }),
  write: (writer, value) => statCodec.write(writer.string(value.path), value.stat),
};
const stat: Codec<{ stat: Stat }> = {
  read: (reader) => ({ stat: statCodec.read(reader) }),
  write: (writer, value) => statCodec.write(writer, value.stat),
};
const create: Codec<CreateRequest> = {
  read: (reader) => ({ path: reader.string(), data: reader.buffer(), acl: reader.list(aclCodec), flags: reader.int() }),
  write: (writer, value) => writer.string(value.path).buffer(value.data).list(aclCodec, value.acl).int(value.flags),
};
const watchQuery: Codec<WatchQuery> = {
  read: (reader) => ({ path: reader.string(), type: reader.int() }),
  write: (writer, value) => writer.string(value.path).int(value.type),
};
const oneShotWatches: Codec<OneShotWatches> = {
  read: (reader) => ({
    since: reader.long(),
    data: reader.list(stringCodec),
    exist: reader.list(stringCodec),
    child: reader.list(stringCodec),
  }),
  write: (writer, { since, data, exist, child }) =>
    writer.long(since).list(stringCodec, data).list(stringCodec, exist).list(stringCodec, child),
};

const STEP_OPERATIONS: CodecsOf<StepName> = {
  create: { request: create, reply: path },
  create2: { request: create, reply: pathAndStat },
  createContainer: { request: create, reply: pathAndStat },
  createTtl: {
    request: {
      read: (reader) => ({ ...create.read(reader), ttlMs: reader.millis() }),
      write(writer, value) {
        create.write(writer, value);
        writer.millis(value.ttlMs);
      },
    },
    reply: pathAndStat,
  },
  delete: { request: pathAndVersion, reply: nothing },
  setData: {
    request: {
      read: (reader) => ({ path: reader.string(), data: reader.buffer(), version: reader.int() }),
      write: (writer, value) => writer.string(value.path).buffer(value.data).int(value.version),
    },
    reply: stat,
  },
  check: { request: pathAndVersion, reply: nothing },
  getData: {
    request: pathAndWatch,
    reply: {
      read: (reader) => ({ data: reader.buffer(), stat: statCodec.read(reader) }),
      write: (writer, value) => statCodec.write(writer.buffer(value.data), value.stat),
    },
  },
  getChildren: {
    request: pathAndWatch,
    reply: {
      read: (reader) => ({ children: reader.list(stringCodec) }),
      write: (writer, value) => writer.list(stringCodec, value.children),
    },
  },
};

/** The parts of a multi each follow a header of type, "done" and error. A header that is done ends them. */
function readParts<T>(reader: Reader, readPart: (opcode: number) => T): T[] {
  const parts: T[] = [];
  for (;;) {
    const opcode = reader.int();
    const done = reader.bool();
    reader.int();
    if (done) return parts;
    parts.push(readPart(opcode));
  }
}

const endParts = (writer: Writer): Writer => writer.int(-1).bool(true).int(-1);

function contradiction(): never {
  throw new ProtocolError('an error code in the body of a reply whose header has none');
}

function stepName(opcode: number): StepName {
  const name = OPCODE_NAMES.get(opcode);
  if (name === undefined || !(name in STEP_OPERATIONS))
    throw new ProtocolError(`a multi holds a step of type ${opcode}`);
  return name as StepName;
}

const multi: CodecsOf<'multi'>['multi'] = {
  request: {
    read: (reader) => ({
      steps: readParts(reader, (opcode) => {
        const op = stepName(opcode);
        return { op, ...OPERATIONS[op].request.read(reader) } as Step;
      }),
    }),
    write(writer, { steps }) {
      for (const step of steps) writeRequest(writer.int(OPCODES[step.op]).bool(false).int(-1), step.op, step);
      endParts(writer);
    },
  },
  reply: {
    read: (reader) => ({
      results: readParts(reader, (opcode): StepResult => {
        if (opcode === OPCODES.error) return { op: 'error', error: reader.int() };
        const op = stepName(opcode);
        return { op, ...OPERATIONS[op].reply.read(reader) } as StepResult;
      }),
    }),
    write(writer, { results }) {
      for (const result of results) {
        writer.int(OPCODES[result.op]).bool(false);
        if (result.op === 'error') writer.int(result.error).int(result.error);
        else writeReply(writer.int(0), result.op, result);
      }
      endParts(writer);
    },
  },
};

export const OPERATIONS: CodecsOf<OperationName> = {
  ...STEP_OPERATIONS,
  exists: { request: pathAndWatch, reply: stat },
  reconfig: {
    request: {
      read(reader) {
        const [joining, leaving, members] = Array.from({ length: 3 }, () => reader.buffer()?.toString());
        reader.long();
        return { joining, leaving, members };
      },
      write(writer, { joining, leaving, members }) {
        for (const list of [joining, leaving, members]) writer.buffer(list === undefined ? null : Buffer.from(list));
        writer.long(-1n);
      },
    },
    reply: STEP_OPERATIONS.getData.reply,
  },
  getChildren2: {
    request: pathAndWatch,
    reply: {
      read: (reader) => ({ children: reader.list(stringCodec), stat: statCodec.read(reader) }),
      write: (writer, value) => statCodec.write(writer.list(stringCodec, value.children), value.stat),
    },
  },
  getAcl: {
    request: path,
    reply: {
      read: (reader) => ({ acl: reader.list(aclCodec), stat: statCodec.read(reader) }),
      write: (writer, value) => statCodec.write(writer.list(aclCodec, value.acl), value.stat),
    },
  },
  setAcl: {
    request: {
      read: (reader) => ({ path: reader.string(), acl: reader.list(aclCodec), version: reader.int() }),
      write: (writer, value) => writer.string(value.path).list(aclCodec, value.acl).int(value.version),
    },
    reply: stat,
  },
  sync: { request: path, reply: path },
  ping: { request: nothing, reply: nothing },
  multi,
  multiRead: multi,
  checkWatches: { request: watchQuery, reply: nothing },
  removeWatches: { request: watchQuery, reply: nothing },
  addWatch: {
    request: {
      read: (reader) => ({ path: reader.string(), mode: reader.int() }),
      write: (writer, value) => writer.string(value.path).int(value.mode),
    },
    // The reply repeats the header's error code, and the Java client insists on it.
    reply: {
      read: (reader) => (reader.remaining > 0 && reader.int() !== 0 ? contradiction() : {}),
      write: (writer) => writer.int(0),
    },
  },
  setWatches: { request: oneShotWatches, reply: nothing },
  setWatches2: {
    request: {
      read: (reader) => ({
        ...oneShotWatches.read(reader),
        persistent: reader.list(stringCodec),
        recursive: reader.list(stringCodec),
      }),
      write(writer, value) {
        oneShotWatches.write(writer, value);
        writer.list(stringCodec, value.persistent).list(stringCodec, value.recursive);
      },
    },
    reply: nothing,
  },
  auth: {
    request: {
      read(reader) {
        reader.int();
        return { scheme: reader.string(), credentials: reader.buffer() ?? NO_BYTES };
      },
      write: (writer, value) => writer.int(0).string(value.scheme).buffer(value.credentials),
    },
    reply: nothing,
  },
  getEphemerals: {
    request: {
      read: (reader) => ({ prefix: reader.string() }),
      write: (writer, value) => writer.string(value.prefix),
    },
    reply: {
      read: (reader) => ({ paths: reader.list(stringCodec) }),
      write: (writer, value) => writer.list(stringCodec, value.paths),
    },
  },
  getAllChildrenNumber: {
    request: path,
    reply: { read: (reader) => ({ count: reader.int() }), write: (writer, value) => writer.int(value.count) },
  },
  whoAmI: {
    request: nothing,
    reply: {
      read: (reader) => ({ identities: reader.list(identityCodec) }),
      write: (writer, value) => writer.list(identityCodec, value.identities),
    },
  },
  closeSession: { request: nothing, reply: nothing },
};

const OPERATION_NAMES = new Map<number, OperationName>(
  (Object.keys(OPERATIONS) as OperationName[]).map((name) => [OPCODES[name], name]),
);

export function operationName(opcode: number): OperationName | undefined {
  return OPERATION_NAMES.get(opcode);
}

export function writeRequest<Op extends OperationName>(writer: Writer, op: Op, request: Request<Op>): void {
  OPERATIONS[op].request.write(writer, request);
}

export function writeReply<Op extends OperationName>(writer: Writer, op: Op, reply: Reply<Op>): void {
  OPERATIONS[op].reply.write(writer, reply);
}

/** Reads what follows a reply header that has no error. */
export function readReply<Op extends OperationName>(reader: Reader, op: Op): Reply<Op> {
  return OPERATIONS[op].reply.read(reader);
}

/** A whole frame, ready for the socket. */
export function encodeRequest<Op extends OperationName>(xid: number, op: Op, request: Request<Op>): Buffer {
  const writer = new Writer();
  const frame = writer.beginFrame();
  writeRequest(writer.int(xid).int(OPCODES[op]), op, request);
  return writer.endFrame(frame).take();
}
