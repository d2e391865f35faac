import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import type { Client, Session } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';
import { briefTimeoutMs, move } from './support/sessions.js';

/** Each session has an ephemeral node here that nobody deletes, so that others can see when it ends. */
const CANARIES = '/session/canaries';
/** A session that will fall silent has a second node here. Both must go in one transaction. */
const TWINS = '/session/twins';
const LEASES = '/session/leases';

const ticksOf = ({ random }: GeneratorContext): { ticks: number } => ({ ticks: random.pick([2, 2, 3, 5]) });

const kinds = {
  /** A session moves to another node, and writes there. */
  move: { weight: 2 },
  /** A session is silent for a share of its timeout, which may be all of it, and then asks to go on. */
  lapse: {
    weight: 2,
    // No longer than the load has lasted, so that a short run sees a session return even where ticks are long.
    draw: (context: GeneratorContext) => ({
      ...ticksOf(context),
      share: context.random.integer(3, 15) / 10,
      mostMs: Math.round(context.now()),
    }),
  },
  /** A session is abandoned, and another looks for it until it has gone. The end of the run waits for the last. */
  expire: { weight: 2, draw: ticksOf },
  /** A TTL node is made, renewed or looked for. */
  lease: {
    weight: 1,
    draw: ({ random }: GeneratorContext) => ({ ticks: random.pick([3, 10]), renews: random.chance(0.2) }),
    needs: 'ttl-nodes',
  },
} as const;

type SessionOperation = OperationOf<typeof kinds>;

/** Expiry takes many ticks, so no operation waits for it: one begins the wait, and a later one of its kind ends it. */
class SessionWorker implements Worker<SessionOperation> {
  private readonly steady: Client;
  private readonly brief: Client;
  private steadyCanary?: { path: string; session: Session | undefined };
  private lapse?: { session: Session | undefined; canary: string; endsAt: number };
  private abandonedCanary?: string;

  constructor(private readonly context: WorkerContext) {
    this.steady = context.newClient();
    this.brief = context.newClient();
  }

  async perform(operation: SessionOperation): Promise<boolean> {
    if (!(await this.steady.ensureConnected())) return false;
    switch (operation.f) {
      case 'move':
        return this.moveAndWrite(operation.value);
      case 'lapse':
        return this.lapseOrReturn(operation);
      case 'expire':
        return this.abandonOrObserve(operation);
      case 'lease':
        return this.touchLease(operation);
    }
  }

  private async moveAndWrite(value: string): Promise<boolean> {
    const { steady } = this;
    if (this.steadyCanary?.session !== steady.session) {
      const path = `${CANARIES}/${value}`;
      if ((await steady.create(path, `${value}-first`, 'ephemeral')).type !== 'ok') return false;
      this.steadyCanary = { path, session: steady.session };
    }
    const path = this.steadyCanary?.path as string;
    return (await move(steady, this.context)) && (await steady.setData(path, value)).type === 'ok';
  }

  private async lapseOrReturn({ value, ticks, share, mostMs }: SessionOperation & { f: 'lapse' }): Promise<boolean> {
    const { brief, context, lapse } = this;
    if (!lapse) {
      const silenced = await this.openAndFallSilent(value, ticks);
      if (silenced)
        this.lapse = { ...silenced, endsAt: context.time.now() + Math.min(share * silenced.session.grantedMs, mostMs) };
      return false;
    }
    if (context.time.now() < lapse.endsAt) return false;
    brief.session = lapse.session;
    const resumed = await brief.resume(context.random.pick(context.nodes));
    if (resumed.type === 'ok') {
      await brief.setData(lapse.canary, value);
      await brief.close();
    }
    brief.abandon();
    this.lapse = undefined;
    return resumed.type === 'ok' || resumed.error === 'SessionExpired';
  }

  private async abandonOrObserve({ value, ticks }: SessionOperation & { f: 'expire' }): Promise<boolean> {
    const { steady, abandonedCanary } = this;
    if (!abandonedCanary) {
      this.abandonedCanary = (await this.openAndFallSilent(value, ticks))?.canary;
      return this.abandonedCanary !== undefined;
    }
    if (!(await steady.barrier())) return false;
    const twin = abandonedCanary.replace(CANARIES, TWINS);
    const [, found] = await Promise.all([steady.getChildren(CANARIES), steady.getData(twin)]);
    if (found.type === 'ok' || found.error !== 'NoNode') return false;
    this.abandonedCanary = undefined;
    return true;
  }

  private async openAndFallSilent(
    value: string,
    ticks: number,
  ): Promise<{ session: Session; canary: string } | undefined> {
    const { brief } = this;
    if (!(await brief.ensureConnected({ timeoutMs: briefTimeoutMs(this.context, ticks) }))) return undefined;
    const { session } = brief;
    const canary = `${CANARIES}/${value}`;
    void brief.create(`${TWINS}/${value}`, `${value}-twin`, 'ephemeral');
    const created = await brief.create(canary, `${value}-first`, 'ephemeral');
    brief.abandon();
    return session && created.type === 'ok' ? { session, canary } : undefined;
  }

  /** The leader's wall clock decides when a TTL node goes, so this is what the clock nemesis works on. */
  private async touchLease({ value, ticks, renews }: SessionOperation & { f: 'lease' }): Promise<boolean> {
    const { steady, context } = this;
    const path = `${LEASES}/${context.worker}-${ticks}`;
    const found = await steady.send('exists', { path });
    if (found.type === 'ok') return !renews || (await steady.setData(path, value)).type === 'ok';
    const lease = { path, data: value, ttlMs: ticks * context.timing.tickMs };
    return (await steady.send('create', { ...lease, mode: 'ttl' })).type === 'ok';
  }
}

export const session: Workload<SessionOperation> = {
  name: 'session',
  summary: 'a session expires neither early nor never, keeps its id when it moves, and is never stuck; TTL nodes too',
  async setUp(client) {
    for (const path of ['/session', CANARIES, TWINS, LEASES]) await client.ensurePath(path);
  },
  generator: deal(kinds),
  worker: (context) => new SessionWorker(context),
};
