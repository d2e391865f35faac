import { OPCODES } from '../../../protocol/codes.js';
import { decode, encode, NO_BYTES, ProtocolError, Writer } from '../../../protocol/jute.js';
import {
  epochOf,
  firstZxidOf,
  followerInfoCodec,
  forwardedRequestCodec,
  PACKET_TYPES,
  type QuorumPacket,
  sessionTouchesCodec,
} from '../../../protocol/quorum.js';
import type { Member } from '../config.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import type { Socket } from '../host.js';
import { SnapshotLoader } from '../state/snapshot.js';
import { readTransaction } from '../state/transaction.js';
import { QuorumLink, unexpected } from './quorum-link.js';
import type { Replica } from './replica.js';
import { answerCodec, type Claim, claimCodec, EPOCH_WAS_TAKEN, type Role, type RoleEvents } from './role.js';
import type { Submission } from './writes.js';

const { ACK, ACKEPOCH, COMMIT, DIFF, FOLLOWERINFO, LEADERINFO, NEWLEADER, PING } = PACKET_TYPES;
const { PROPOSAL, REQUEST, REVALIDATE, SNAP, SYNC, TRUNC, UPTODATE } = PACKET_TYPES;

type Stage = 'introducing itself' | 'agreeing on the epoch' | 'catching up' | 'caught up' | 'serving' | 'stopped';

const EXPECTED: Record<Stage, number[]> = {
  'introducing itself': [LEADERINFO],
  'agreeing on the epoch': [DIFF, TRUNC, SNAP],
  'catching up': [PROPOSAL, COMMIT, NEWLEADER],
  'caught up': [PROPOSAL, COMMIT, UPTODATE],
  serving: [PROPOSAL, COMMIT, PING, SYNC, REVALIDATE],
  stopped: [],
};

/** Zab's follower: takes on the leader's history, then logs and acknowledges what it proposes. */
export class Follower implements Role {
  protected stage: Stage = 'introducing itself';
  private link: QuorumLink | undefined;
  private readonly startedAt: number;
  private epoch = 0;
  private loader: SnapshotLoader | undefined;
  /** Proposals that came after NEWLEADER and are not yet durable. */
  private readonly unacknowledged: bigint[] = [];
  private readonly questions = new Map<number, (isValid: boolean) => void>();
  private lastTicket = 0;
  private readonly writer = new Writer(16 * 1024);

  constructor(
    protected readonly context: Context,
    protected readonly replica: Replica,
    private readonly events: RoleEvents,
    private readonly leader: Member,
  ) {
    this.startedAt = context.host.now();
  }

  start(): void {
    this.context.host
      .dial(this.leader.quorum)
      .then(
        (socket) => this.introduce(socket),
        () => this.giveUp('the leader refused the connection'),
      )
      .catch(this.context.fail);
  }

  beat(): void {
    const { host, config } = this.context;
    const limit = this.stage === 'serving' ? config.syncLimitMs : config.initLimitMs;
    if (host.now() - (this.link?.lastHeard ?? this.startedAt) > limit)
      this.giveUp(`the leader was silent for ${limit} ms`);
  }

  stop(): void {
    this.stage = 'stopped';
    this.link?.channel.reset('we stopped following');
  }

  metrics(): Record<string, number> {
    return {};
  }

  submit({ sessionId, xid, write, body, identities }: Submission): void {
    forwardedRequestCodec.write(this.writer, { sessionId, xid, opcode: OPCODES[write.op], body });
    this.link?.send(REQUEST, -1n, this.writer.take(), identities);
  }

  sync(done: () => void): void {
    const request = { sessionId: 0n, xid: this.ask(done), opcode: OPCODES.sync, body: NO_BYTES };
    this.link?.send(REQUEST, -1n, encode(forwardedRequestCodec, request));
  }

  resume(claim: Claim, done: (isValid: boolean) => void): void {
    this.link?.send(REVALIDATE, -1n, encode(claimCodec, { ...claim, ticket: this.ask(done) }));
  }

  protected handle(packet: QuorumPacket): void {
    const { type, zxid } = packet;
    const data = packet.data ?? NO_BYTES;
    if (!EXPECTED[this.stage].includes(type)) throw unexpected(packet, `our leader and we were ${this.stage}`);
    switch (type) {
      case LEADERINFO:
        this.agreeOnEpoch(epochOf(zxid));
        break;
      case DIFF:
      case TRUNC:
      case SNAP:
        this.stage = 'catching up';
        if (type === TRUNC) this.replica.truncate(zxid);
        if (type === SNAP) this.loader = new SnapshotLoader(zxid);
        break;
      case PROPOSAL:
        this.log(data);
        break;
      case COMMIT:
        this.replica.commit(zxid);
        break;
      case NEWLEADER:
        this.enterEpoch();
        break;
      case UPTODATE:
        this.stage = 'serving';
        this.link?.send(ACK, firstZxidOf(this.epoch));
        this.events.serve();
        break;
      case PING:
        this.answerPing(zxid);
        break;
      default: {
        const { ticket, isValid } = decode(answerCodec, data);
        this.questions.get(ticket)?.(isValid);
        this.questions.delete(ticket);
      }
    }
  }

  protected acknowledge(durable: bigint): void {
    const later = this.unacknowledged.findIndex((zxid) => zxid > durable);
    for (const zxid of this.unacknowledged.splice(0, later < 0 ? Infinity : later)) this.link?.send(ACK, zxid);
  }

  private introduce(socket: Socket): void {
    if (this.stage === 'stopped') {
      socket.reset();
      return;
    }
    const { host, config } = this.context;
    this.link = new QuorumLink(host, socket, {
      packet: (packet) => this.handle(packet),
      snapshot: (chunk) => {
        const snapshot = this.loader?.push(chunk);
        if (snapshot) this.replica.install(snapshot);
      },
      closed: (reason) => this.giveUp(`we lost the leader: ${reason}`),
    });
    const info = encode(followerInfoCodec, { serverId: BigInt(config.id) });
    this.link.send(FOLLOWERINFO, firstZxidOf(this.replica.acceptedEpoch), info);
  }

  private agreeOnEpoch(epoch: number): void {
    const { acceptedEpoch, currentEpoch, lastZxid } = this.replica;
    if (epoch < acceptedEpoch)
      throw new ProtocolError(`epoch ${epoch}, though we have accepted epoch ${acceptedEpoch}`);
    this.epoch = epoch;
    this.stage = 'agreeing on the epoch';
    const reported = new Writer().int(epoch === acceptedEpoch ? EPOCH_WAS_TAKEN : currentEpoch).take();
    this.replica
      .acceptEpoch(epoch)
      .then(() => this.link?.send(ACKEPOCH, lastZxid, reported))
      .catch(this.context.fail);
  }

  private enterEpoch(): void {
    this.stage = 'caught up';
    this.loader = undefined;
    this.replica
      .enterEpoch(this.epoch)
      .then(() => {
        if (this.stage === 'stopped') return;
        this.link?.send(ACK, firstZxidOf(this.epoch));
        this.replica.storage.onDurable = (zxid) => this.acknowledge(zxid);
      })
      .catch(this.context.fail);
  }

  private log(bytes: Buffer): void {
    const { replica, link } = this;
    const transaction = readTransaction(bytes);
    if (transaction.zxid <= replica.lastZxid) {
      throw new ProtocolError(`proposal ${hex(transaction.zxid)} after ${hex(replica.lastZxid)}`);
    }
    const wasOverloaded = replica.storage.isOverloaded;
    replica.append(transaction);
    if (this.stage !== 'catching up') this.unacknowledged.push(transaction.zxid);
    if (replica.storage.isOverloaded && !wasOverloaded) {
      link?.channel.setPaused(true);
      replica.storage
        .flushed()
        .then(() => link?.channel.setPaused(false))
        .catch(this.context.fail);
    }
  }

  private answerPing(zxid: bigint): void {
    const { sessions } = this.replica.database;
    const touches = this.events
      .takeHeardSessions()
      .map((sessionId) => ({ sessionId, timeoutMs: sessions.get(sessionId)?.timeoutMs ?? 0 }));
    this.link?.send(PING, zxid, encode(sessionTouchesCodec, touches));
  }

  private ask(done: (isValid: boolean) => void): number {
    this.lastTicket = (this.lastTicket + 1) | 0;
    this.questions.set(this.lastTicket, done);
    return this.lastTicket;
  }

  private giveUp(reason: string): void {
    if (this.stage !== 'stopped') this.events.giveUp(reason);
  }
}
