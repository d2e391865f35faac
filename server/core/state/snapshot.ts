// A database as bytes, laid out as ZooKeeper lays out the snapshot after a SNAP packet, so that a proxy can walk it.

import { ByteQueue } from '../../../protocol/frames.js';
import { ProtocolError, Reader, Writer } from '../../../protocol/jute.js';
import { ACL_NUMBER_AND_STAT_LENGTH, SNAPSHOT_SIGNATURE } from '../../../protocol/quorum.js';
import { type Acl, aclCodec, PASSWORD_LENGTH } from '../../../protocol/records.js';
import { AclPool } from './acl.js';
import { Database, type View } from './database.js';
import { newZnode, type Znode } from './znode.js';

const CHUNK_SIZE = 128 * 1024;
const SESSION_LENGTH = 12;
/** The layout has no place for sessions' passwords, so they go first as a znode whose path no real znode can have. */
const PASSWORDS_PATH = 'passwords';
const END_OF_NODES = '/';

function writeNode(writer: Writer, node: Znode, aclNumber: number): void {
  writer.string(node.path === '/' ? '' : node.path).binary(node.data);
  writer.int(0).int(aclNumber).long(node.czxid).long(node.mzxid).millis(node.ctime).millis(node.mtime);
  writer.int(node.version).int(node.creates).int(node.aversion).long(node.owner).long(node.pzxid);
}

/** Each chunk is made when it is asked for, so that a large database holds nothing else up. */
export function* snapshotChunks(view: View): Generator<Buffer, void> {
  const writer = new Writer(CHUNK_SIZE + 4096);
  writer.int(view.sessions.size);
  for (const [id, { timeoutMs }] of view.sessions) writer.long(id).int(timeoutMs);

  const aclNumbers = new Map<Acl[], number>();
  for (const node of view.nodes) {
    const { acl } = view.asItWas(node);
    if (!aclNumbers.has(acl)) aclNumbers.set(acl, aclNumbers.size);
  }
  writer.int(aclNumbers.size);
  for (const [acl, number] of aclNumbers) {
    writer.int(0).int(number).list(aclCodec, acl);
    if (writer.length >= CHUNK_SIZE) yield writer.take();
  }

  const passwords = [...view.sessions.values()].map(({ password }) => password).join('');
  writeNode(writer, newZnode(PASSWORDS_PATH, passwords, [], 0n, 0n, 0), 0);
  for (const current of view.nodes) {
    const node = view.asItWas(current);
    writeNode(writer, node, aclNumbers.get(node.acl) as number);
    if (writer.length >= CHUNK_SIZE) yield writer.take();
  }
  yield writer.string(END_OF_NODES).string(SNAPSHOT_SIGNATURE).take();
}

/** Builds a database from a snapshot's bytes as they arrive, however they are cut. */
export class SnapshotLoader {
  private readonly queue = new ByteQueue();
  private readonly loading: Generator<void, Database>;
  private loaded: Database | undefined;

  constructor(zxid: bigint) {
    this.loading = this.load(new Database(zxid));
  }

  /** Gives the database once it is whole. */
  push(chunk: Buffer): Database | undefined {
    this.queue.push(chunk);
    this.loaded ??= this.loading.next().value ?? undefined;
    return this.loaded;
  }

  private *load(database: Database): Generator<void, Database> {
    const sessions = yield* this.take(SESSION_LENGTH * (yield* this.count()));
    const acls = yield* this.loadAcls();
    for (;;) {
      let node = this.takeNode(acls);
      for (; node === undefined; node = this.takeNode(acls)) yield;
      if (node === END_OF_NODES) break;
      if (node.path !== PASSWORDS_PATH) database.insert(node);
      else {
        for (let at = 0; sessions.remaining > 0; at += PASSWORD_LENGTH) {
          const password = (node.data ?? '').slice(at, at + PASSWORD_LENGTH);
          database.sessions.set(sessions.long(), { timeoutMs: sessions.int(), password });
        }
      }
    }
    if ((yield* this.string()) !== SNAPSHOT_SIGNATURE) throw new ProtocolError('a snapshot without its signature');
    return database;
  }

  private *loadAcls(): Generator<void, Map<bigint, Acl[]>> {
    const pool = new AclPool();
    const acls = new Map<bigint, Acl[]>();
    for (let lists = yield* this.count(); lists > 0; lists--) {
      const number = (yield* this.take(8)).long();
      const acl: Acl[] = [];
      for (let entries = yield* this.count(); entries > 0; entries--) {
        acl.push({ perms: (yield* this.take(4)).int(), scheme: yield* this.string(), id: yield* this.string() });
      }
      acls.set(number, pool.share(acl));
    }
    return acls;
  }

  /** Undefined until all of the next znode has arrived. It is no generator, since there can be millions of znodes. */
  private takeNode(acls: Map<bigint, Acl[]>): Znode | typeof END_OF_NODES | undefined {
    const pathLength = this.queue.peekInt(0);
    if (pathLength === undefined) return undefined;
    if (pathLength < 0) throw new ProtocolError('a snapshot with a znode that has no path');
    const dataLength = this.queue.peekInt(4 + pathLength);
    if (dataLength === undefined) return undefined;
    if (pathLength === END_OF_NODES.length) {
      this.queue.skip(4 + pathLength);
      return END_OF_NODES;
    }
    const length = 8 + pathLength + Math.max(dataLength, 0) + ACL_NUMBER_AND_STAT_LENGTH;
    if (this.queue.length < length) return undefined;
    const reader = new Reader(this.queue.take(length));
    const [path, data, acl] = [reader.string() || '/', reader.binary(), acls.get(reader.long())];
    if (!acl) throw new ProtocolError(`a snapshot that lacks the ACL of ${path}`);
    const [czxid, mzxid, ctime, mtime] = [reader.long(), reader.long(), reader.millis(), reader.millis()];
    const [version, creates, aversion, owner] = [reader.int(), reader.int(), reader.int(), reader.long()];
    const node = newZnode(path, data, acl, owner, czxid, ctime);
    const pzxid = reader.long();
    // Equal bigints are separate objects unless we share them.
    if (mzxid !== czxid) node.mzxid = mzxid;
    if (pzxid !== czxid) node.pzxid = pzxid;
    node.mtime = mtime;
    node.version = version;
    node.creates = creates;
    node.aversion = aversion;
    return node;
  }

  private *take(length: number): Generator<void, Reader> {
    while (this.queue.length < length) yield;
    return new Reader(this.queue.take(length));
  }

  private *count(): Generator<void, number> {
    return Math.max((yield* this.take(4)).int(), 0);
  }

  private *string(): Generator<void, string> {
    return (yield* this.take(yield* this.count())).bytes.toString();
  }
}
