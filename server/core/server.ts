import { ClientPort } from './clients/client-port.js';
import type { Mode } from './clients/commands.js';
import { Gateway } from './clients/gateway.js';
import { Watches } from './clients/watches.js';
import type { Config } from './config.js';
import type { Context } from './context.js';
import { hex } from './hex.js';
import type { Address, Cancel, Host, Socket } from './host.js';
import { Election } from './replication/election.js';
import { Follower } from './replication/follower.js';
import { Leader } from './replication/leader.js';
import { Preparer } from './replication/preparer.js';
import { Recruiter } from './replication/recruiter.js';
import { Replica } from './replication/replica.js';
import type { Role, RoleEvents } from './replication/role.js';
import { SessionTracker } from './replication/session-tracker.js';
import { Storage } from './storage/storage.js';

/** The classes that a server is built from. They are its seams: a subclass can override one protected decision. */
export const PARTS = {
  Storage,
  Replica,
  Leader,
  Recruiter,
  Follower,
  Preparer,
  SessionTracker,
  Gateway,
  Watches,
};
export type Parts = typeof PARTS;

/** The rest after a role that never served, so that a leader that cannot be reached is not chosen in a tight loop. */
const RETRY_MS = 50;

/** One ZooKeeper-compatible server, with no I/O of its own. The host calls `open`, listens, and then calls `start`. */
export class Server {
  /** Called each time it begins to serve clients. */
  onServing: () => void = () => {};
  private readonly context: Context<Parts>;
  private readonly replica: Replica;
  private readonly clientPort: ClientPort;
  private readonly election: Election;
  private role: Role | undefined;
  /** Followers that finished the election before we did. */
  private earlyFollowers: Socket[] = [];
  private cancelBeat: Cancel | undefined;
  private cancelRetry: Cancel | undefined;
  private isStopped = false;

  constructor(config: Config, host: Host, parts: Parts = PARTS) {
    this.context = { config, host, parts, fail: (error) => this.fail(error) };
    this.replica = new parts.Replica(this.context);
    this.clientPort = new ClientPort(this.context);
    this.election = new Election(
      this.context,
      (leader) => this.takeRole(leader),
      (reason) => this.giveUp(reason),
    );
  }

  /** Reads what is stored. Rejects if that is damaged. */
  async open(): Promise<void> {
    await this.replica.open();
    const { database, lastZxid, currentEpoch } = this.replica;
    this.context.host.log(
      `Loaded ${database.nodes.size} znodes; the last zxid is ${hex(lastZxid)}, in epoch ${currentEpoch}.`,
    );
  }

  start(): void {
    this.scheduleBeat();
    this.look();
  }

  /** Closes every connection and timer. What the disk is doing, it finishes. */
  stop(): void {
    this.isStopped = true;
    this.cancelBeat?.();
    this.cancelRetry?.();
    this.endRole();
    this.election.links.close();
    for (const socket of this.earlyFollowers.splice(0)) socket.reset();
  }

  /** After `stop`: resolves when all that was logged is durable, and never if the disk has failed. */
  syncLog(): Promise<void> {
    return this.replica.storage.syncAll();
  }

  acceptClient(socket: Socket, from: Address): void {
    if (this.isStopped) socket.reset();
    else this.clientPort.accept(socket, from);
  }

  acceptVoter(socket: Socket): void {
    if (this.isStopped) socket.reset();
    else this.election.links.accept(socket);
  }

  acceptFollower(socket: Socket): void {
    if (this.role instanceof Leader) this.role.accept(socket);
    else if (this.role || this.isStopped) socket.reset();
    else if (this.earlyFollowers.push(socket) > 2 * this.context.config.peers.size)
      this.earlyFollowers.shift()?.reset();
  }

  private scheduleBeat(): void {
    const { host, config } = this.context;
    this.cancelBeat = host.after(config.tickMs / 2, () => {
      this.scheduleBeat();
      // Input first: after a pause, what waits in the sockets may show that nobody was silent.
      host.defer(() => {
        this.role?.beat();
        this.election.links.dropSilent();
      });
    });
  }

  /** A server whose disk hangs stays out, or it could win every election and never lead. */
  private look(): void {
    const { replica } = this;
    replica.storage
      .flushed()
      .then(() => {
        if (this.isStopped) return;
        const leader = BigInt(this.context.config.id);
        this.election.look({ leader, zxid: replica.lastZxid, epoch: BigInt(replica.currentEpoch) });
      })
      .catch(this.context.fail);
  }

  private takeRole(leaderId: number): void {
    const { context, replica } = this;
    const leader = context.config.peers.get(leaderId);
    const mode: Mode = leader ? 'follower' : context.config.isStandalone ? 'standalone' : 'leader';
    const events: RoleEvents = {
      serve: () => this.serve(role, mode),
      giveUp: (reason) => this.giveUp(reason),
      takeHeardSessions: () => this.clientPort.gateway?.takeHeardSessions() ?? [],
    };
    const role = leader
      ? new context.parts.Follower(context, replica, events, leader)
      : new context.parts.Leader(context, replica, events);
    if (mode !== 'standalone') context.host.log(`Server ${leaderId} is elected.`);
    this.role = role;
    for (const socket of this.earlyFollowers.splice(0)) this.acceptFollower(socket);
    role.start();
  }

  private serve(role: Role, mode: Mode): void {
    if (this.isStopped) return;
    const { context, replica } = this;
    const gateway = new context.parts.Gateway(context, replica.database, role);
    replica.observer = gateway;
    this.clientPort.serve({ gateway, mode, metrics: () => role.metrics() });
    context.host.log(`Serving as ${mode} in epoch ${replica.currentEpoch}, from zxid ${hex(replica.database.zxid)}.`);
    this.onServing();
  }

  private giveUp(reason: string): void {
    const { host } = this.context;
    const wasServing = this.clientPort.gateway !== undefined;
    host.log(`Looking for a leader, since ${reason}.`);
    this.endRole();
    this.cancelRetry = host.after(wasServing ? 0 : RETRY_MS, () => this.look());
  }

  private endRole(): void {
    this.election.withdraw();
    this.role?.stop();
    this.role = undefined;
    if (this.replica.observer) this.clientPort.stopServing();
    this.replica.observer = undefined;
  }

  private fail(error: unknown): void {
    if (this.isStopped) return;
    this.stop();
    this.context.host.failed(error);
  }
}
