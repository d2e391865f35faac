import type { Time } from '../../harness/time.js';
import { Trouble } from '../../harness/trouble.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { OperationCounts } from '../../history/result.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import { breaksOff } from '../../systems/zookeeper/client/outcomes.js';
import { mismatchAmong } from '../../systems/zookeeper/connect/strangers.js';
import type { Outcome, Stat } from '../../systems/zookeeper/history/requests.js';

/** What one replica says of one path. A znode that is not there gives the error NoNode. */
export type Sight = ({ stat: Stat; data: string } | { error: string }) & { zxid?: Id };

export interface Replica {
  node: NodeId;
  address: string;
  client: Client;
}

const SESSION_MS = 20_000;
const RECONNECT = { everyMs: 500, withinMs: 10_000 };
const MOST_TRIES = 5;

/** Reads the replicas of a running ensemble side by side, no faster than `rate` requests a second on each. */
export class LiveReplicas {
  readonly operations: OperationCounts = { ok: 0, fail: 0, info: 0 };
  private readonly connecting = new Map<Replica, Promise<boolean>>();
  private nextTurnAt = 0;

  constructor(
    public all: Replica[],
    private readonly time: Time,
    private readonly rate: number,
  ) {}

  /** Opens a session on each, and gives those that it leaves out because they gave none. */
  async open(): Promise<Replica[]> {
    const opened = await Promise.all(this.all.map((replica) => this.connect(replica, RECONNECT.withinMs / 3)));
    const absent = this.all.filter((_, at) => !opened[at]);
    this.all = this.all.filter((_, at) => opened[at]);
    return absent;
  }

  /** Why comparing these servers would show nothing, if it would. */
  async mismatch(): Promise<string | undefined> {
    return mismatchAmong(this.all, (replica) => this.connect(replica, RECONNECT.withinMs));
  }

  /** Afterwards each replica has applied all that any had before. Opening a session takes a quorum, and changes no znode. */
  async barrier(): Promise<void> {
    await Promise.all(this.all.map(({ client }) => client.close()));
    await this.each((client) => client.send('sync', { path: '/' }));
  }

  /** One sight for each replica, in their order. */
  async look(path: string): Promise<Sight[]> {
    const outcomes = await this.each((client) => client.getData(path));
    return outcomes.map(({ zxid, ...outcome }) =>
      outcome.type === 'ok'
        ? { stat: outcome.value.stat, data: outcome.value.data, zxid }
        : { error: outcome.error, zxid },
    );
  }

  /** The names that any replica lists. */
  async children(path: string): Promise<string[]> {
    const outcomes = await this.each((client) => client.getChildren(path));
    return [...new Set(outcomes.flatMap((outcome) => (outcome.type === 'ok' ? outcome.value.children : [])))];
  }

  private async each<O extends Outcome<'getData' | 'getChildren' | 'sync'>>(
    send: (client: Client) => Promise<O>,
  ): Promise<O[]> {
    const turnAt = Math.max(this.nextTurnAt, this.time.now());
    this.nextTurnAt = turnAt + 1000 / this.rate;
    await this.time.sleep(turnAt - this.time.now());
    return Promise.all(this.all.map((replica) => this.insist(replica, send)));
  }

  private async insist<O extends Outcome<'getData' | 'getChildren' | 'sync'>>(
    replica: Replica,
    send: (client: Client) => Promise<O>,
  ): Promise<O> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      if (replica.client.node === undefined && !(await this.connect(replica, RECONNECT.withinMs))) break;
      const outcome = await send(replica.client);
      this.operations[outcome.type]++;
      if (!breaksOff(outcome)) return outcome;
      replica.client.disconnect();
    }
    throw new Trouble({
      cause: `${replica.address} stopped answering, so the inspection was not finished.`,
      nextStep: 'Try again when the ensemble is calm, or leave that server out.',
    });
  }

  /** Reads that lose their connection together share one attempt. */
  private connect(replica: Replica, withinMs: number): Promise<boolean> {
    const { client, node } = replica;
    const attempt = async (): Promise<boolean> => {
      const isOpen = await this.time.poll(
        { ...RECONNECT, withinMs },
        async () => (await client.connect(node, { timeoutMs: SESSION_MS })).type === 'ok',
      );
      this.connecting.delete(replica);
      return isOpen === true;
    };
    const connecting = this.connecting.get(replica) ?? attempt();
    this.connecting.set(replica, connecting);
    return connecting;
  }
}
