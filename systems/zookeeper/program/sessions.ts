import type { Packet } from '../../../harness/packets.js';
import type { Recorder } from '../../../harness/recorder.js';
import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { Id, NodeId } from '../../../history/ids.js';
import { connectResponseCodec } from '../../../protocol/records.js';
import { parentOf, SEQUENCE_DIGITS } from '../history/paths.js';
import type { Change } from './frames.js';
import { changesAskedBy, createdPathsIn, pathListedBy, readFrame, xidOf } from './frames.js';

type ParentState = 'made-ephemeral' | 'found-no-parent';

export interface ProgramSession {
  id: Id;
  copy: number;
  password: Buffer;
  timeoutMs: number;
  /** Its latest connection, until that is seen to close. */
  connection?: number;
  /** Its ephemeral znodes, with the sequence number of each that has one. */
  owned: Map<string, number | undefined>;
  /** When a server last answered it, in the time of events. */
  heardAt: number;
  hasAskedToClose?: boolean;
  /** For each of these states, the parent znodes for which it has been noted already. */
  noted: Record<ParentState, Set<string>>;
  /** How many sessions had been lost when a request of its own last succeeded. */
  lossesSeen: number;
}

interface Connection {
  session?: Id;
  /** The writes that await a reply, by xid. */
  writes: Map<number, Change[]>;
  /** The paths of the getChildren requests that await a reply, by xid. */
  listings: Map<number, string>;
}

/** A session that goes this share of its timeout without an answer did not end because it asked to. */
const SILENT_SHARE = 0.9;
/** Bounds the notes of one session, since a program may have a lock, and so a parent, for each of its keys. */
const MOST_PARENTS = 100;
/** A connection that is reset leaves no packet, so the oldest are forgotten by their number. */
const MOST_CONNECTIONS = 10_000;

/** Follows the sessions of a user's program in the packets that reach the proxy, and notes what becomes of them. */
export class ProgramSessions {
  private readonly sessions = new Map<Id, ProgramSession>();
  private readonly connections = new Map<number, Connection>();
  private readonly dialled = new Map<number, number>();
  private readonly changes = new WeakMap<Packet, Change[]>();
  private losses = 0;

  constructor(private readonly recorder: Recorder) {}

  /** Those not known to have ended, oldest first. */
  get live(): ProgramSession[] {
    return [...this.sessions.values()];
  }

  connectionsOf(copy: number): number {
    return this.dialled.get(copy) ?? 0;
  }

  /** The session that a packet's connection has, or asks to resume. */
  idOf({ program }: Packet): Id | undefined {
    return program && this.connections.get(program.connection)?.session;
  }

  of(packet: Packet): ProgramSession | undefined {
    return this.sessions.get(this.idOf(packet) as Id);
  }

  /** What a CALL asks to change, or what a REPLY says has been changed. Empty for any other packet. */
  changesOf(packet: Packet): Change[] {
    return this.changes.get(packet) ?? [];
  }

  /**
   * The sessions that hold something: under each parent the owner of the lowest sequential ephemeral znode. Only those
   * for whom another waits, if there are any such; and failing all, the owners of plain ephemeral znodes.
   */
  holders(): ProgramSession[] {
    const queues = new Map<string, { session: ProgramSession; sequence: number }[]>();
    for (const session of this.sessions.values()) {
      for (const [path, sequence] of session.owned) {
        const parent = path.slice(0, path.lastIndexOf('/'));
        if (sequence !== undefined) queues.set(parent, [...(queues.get(parent) ?? []), { session, sequence }]);
      }
    }
    const lines = [...queues.values()].map((queue) =>
      queue.sort((a, b) => a.sequence - b.sequence).map(({ session }) => session),
    );
    const contended = lines.filter((line) => line.some((session) => session !== line[0]));
    const heads = (contended.length > 0 ? contended : lines).flatMap((line) => line.slice(0, 1));
    return heads.length > 0 ? [...new Set(heads)] : this.live.filter(({ owned }) => owned.size > 0);
  }

  /** Notes that a session has ended without the program's asking for that. */
  lose(id: Id): void {
    const session = this.sessions.get(id);
    if (!session) return;
    const { copy, owned, heardAt } = session;
    this.sessions.delete(id);
    this.losses++;
    this.recorder.note('program-session', { session: id, copy, state: 'lost', owned: [...owned.keys()], heardAt });
  }

  hear(packet: Packet): void {
    const { program, type } = packet;
    if (!program) {
      if (type === 'PROPOSAL' && packet.operation === 'closeSession') this.proposedClose(packet.session as Id);
      return;
    }
    if (type === 'OPEN') {
      this.dialled.set(program.copy, this.connectionsOf(program.copy) + 1);
      this.connections.set(program.connection, { writes: new Map(), listings: new Map() });
      if (this.connections.size > MOST_CONNECTIONS) this.forgetOldConnections();
    }
    const connection = this.connections.get(program.connection);
    if (!connection) return;
    if (type === 'CONNECT') connection.session = packet.session;
    else if (type === 'CONNECTED') this.connected(packet, program, connection);
    const session = this.of(packet);
    if (!session) return;
    if (type === 'CALL') this.called(packet, session, connection);
    else if (type === 'REPLY') this.answered(packet, session, connection);
    else if (type === 'CONNECT' || (type === 'CLOSE' && session.connection === program.connection)) {
      // A reset leaves no packet, so a resume is the first sign of it.
      if (session.connection !== undefined) this.note(session, 'disconnected');
      session.connection = undefined;
    }
  }

  private forgetOldConnections(): void {
    const inUse = new Set(this.live.map(({ connection }) => connection));
    for (const old of [...this.connections.keys()].slice(0, MOST_CONNECTIONS / 2))
      if (!inUse.has(old)) this.connections.delete(old);
  }

  private connected(packet: Packet, program: NonNullable<Packet['program']>, connection: Connection): void {
    const response = readFrame(packet, connectResponseCodec.read);
    const id = packet.session;
    if (!response || id === undefined) return;
    const { password, timeoutMs } = response;
    if (timeoutMs <= 0) {
      this.lose(id);
      return;
    }
    const { copy } = program;
    const heardAt = this.recorder.now();
    // The reply to a resume can arrive after the session was seen to end.
    if (connection.session === undefined) {
      const known = { id, copy, password: Buffer.from(password), timeoutMs, heardAt, lossesSeen: 0 };
      const noted = { 'made-ephemeral': new Set<string>(), 'found-no-parent': new Set<string>() };
      this.sessions.set(id, { ...known, owned: new Map(), noted });
    }
    connection.session = id;
    const session = this.sessions.get(id);
    if (!session) return;
    Object.assign(session, { connection: program.connection, heardAt });
    this.recorder.note('program-session', {
      session: id,
      copy,
      state: 'connected',
      node: packet.from as NodeId,
      timeoutMs,
    });
  }

  private called(packet: Packet, session: ProgramSession, { writes, listings }: Connection): void {
    if (packet.operation === 'closeSession') session.hasAskedToClose = true;
    const listed = pathListedBy(packet);
    if (listed !== undefined) listings.set(xidOf(packet), listed);
    const changes = changesAskedBy(packet);
    if (changes.length === 0) return;
    writes.set(xidOf(packet), changes);
    this.changes.set(packet, changes);
  }

  private answered(packet: Packet, session: ProgramSession, { writes, listings }: Connection): void {
    const changes = writes.get(xidOf(packet)) ?? [];
    writes.delete(xidOf(packet));
    const listed = listings.get(xidOf(packet));
    listings.delete(xidOf(packet));
    if (listed !== undefined && packet.detail === 'NoNode') this.noteOnce(session, 'found-no-parent', listed);
    session.heardAt = this.recorder.now();
    if (packet.operation === 'closeSession') {
      this.sessions.delete(session.id);
      this.note(session, 'closed');
      return;
    }
    if (packet.operation === 'ping') return;
    // A delete that is tried again after its reply was lost finds nothing.
    if (packet.detail === 'NoNode' && packet.operation === 'delete') this.forget(changes);
    const created = packet.detail === undefined ? createdPathsIn(packet) : undefined;
    if (!created) return;
    if (changes.length > 0) this.changes.set(packet, changes);
    this.forget(changes);
    for (const [at, change] of changes.filter(({ kind }) => kind === 'create').entries()) {
      const path = created[at];
      if (!change.isEphemeral || path === undefined) continue;
      session.owned.set(path, change.isSequential ? Number(path.slice(-SEQUENCE_DIGITS)) : undefined);
      this.noteOnce(session, 'made-ephemeral', parentOf(path) ?? path);
    }
    if (session.lossesSeen < this.losses) this.note(session, 'worked');
    session.lossesSeen = this.losses;
  }

  /** Any session may delete any znode. */
  private forget(changes: Change[]): void {
    for (const { path } of changes.filter(({ kind }) => kind === 'delete')) {
      for (const { owned } of this.sessions.values()) owned.delete(path);
    }
  }

  private proposedClose(id: Id): void {
    const session = this.sessions.get(id);
    if (!session) return;
    const silentMs = (this.recorder.now() - session.heardAt) / NANOSECONDS_PER_MS;
    if (!session.hasAskedToClose || silentMs >= SILENT_SHARE * session.timeoutMs) this.lose(id);
  }

  private noteOnce({ id, copy, noted }: ProgramSession, state: ParentState, parent: string): void {
    if (noted[state].has(parent) || noted[state].size >= MOST_PARENTS) return;
    noted[state].add(parent);
    this.recorder.note('program-session', { session: id, copy, state, parent });
  }

  private note({ id, copy }: ProgramSession, state: 'disconnected' | 'closed' | 'worked'): void {
    this.recorder.note('program-session', { session: id, copy, state });
  }
}
