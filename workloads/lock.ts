import type { GeneratorContext } from '../harness/generators.js';
import type { Id } from '../history/ids.js';
import type { Client, Session } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';
import { election, queue, type Recipe } from './support/lock-recipes.js';
import { briefTimeoutMs, move } from './support/sessions.js';

/** What a holder does after it has written. One that stalls is silent for about its timeout, and then writes again. */
const SEQUELS = ['hold', 'hold', 'move', 'release', 'release', 'release', 'stall', 'die'] as const;

const draw = ({ random }: GeneratorContext): { ticks: number; sequel: (typeof SEQUELS)[number]; share: number } => ({
  ticks: random.pick([3, 3, 5]),
  sequel: random.pick(SEQUELS),
  share: random.integer(5, 15) / 10,
});

const kinds = { queue: { weight: 1, draw }, election: { weight: 1, draw } };

type LockOperation = OperationOf<typeof kinds>;

/** Takes one step of a recipe at a time and never waits, so that faults find it queueing, holding and stalled. */
class Contender {
  private readonly client: Client;
  private session?: Session;
  private claim?: { token: Id; node: string };
  private isWaiting = false;
  private stalledUntil = 0;

  constructor(
    private readonly recipe: Recipe,
    private readonly context: WorkerContext,
  ) {
    this.client = context.newClient();
    this.client.onEvent = () => {
      this.isWaiting = false;
    };
  }

  /** Gives whether it wrote as the holder. */
  async step({ f: lock, value, ticks, sequel, share }: LockOperation): Promise<boolean> {
    const { client, context, recipe } = this;
    if (context.time.now() < this.stalledUntil) return false;
    if (!(await client.ensureConnected({ timeoutMs: briefTimeoutMs(context, ticks) }))) return false;
    const session = client.session as Session;
    if (session !== this.session) Object.assign(this, { session, claim: undefined, isWaiting: false });
    const record = context.recorder.operation.bind(context.recorder);
    const contender = { lock, session: session.id };

    // Only an event ends the wait. An event that is overdue shows against the barrier's reply.
    if (this.isWaiting) await client.barrier();
    if (this.isWaiting) return false;
    if (!this.claim) {
      await record({ workload: 'lock', f: 'acquire', value: contender }, async () => {
        this.isWaiting = true;
        const standing = await recipe.contend(client, value);
        this.isWaiting &&= standing === 'watching';
        if (typeof standing === 'string') return { type: 'fail' };
        this.claim = standing;
        return { type: 'ok', value: { ...contender, token: standing.token } };
      });
    }
    if (!this.claim) return false;

    const { token, node } = this.claim;
    const holder = { ...contender, token };
    const { type } = await record({ workload: 'lock', f: 'write', value: holder }, async () => {
      const written = await client.setData(recipe.resource, `${token} ${value}`);
      return written.type === 'ok'
        ? { type: 'ok', value: { ...holder, version: written.value.stat.version } }
        : { type: written.type };
    });
    if (type !== 'ok') return false;
    if (sequel === 'move') await move(client, context);
    else if (sequel === 'die') client.abandon();
    else if (sequel === 'stall') {
      client.disconnect();
      this.stalledUntil = context.time.now() + share * session.grantedMs;
    } else if (sequel === 'release') {
      this.claim = undefined;
      await recipe.release(client, node);
    }
    return true;
  }
}

export const lock: Workload<LockOperation> = {
  name: 'lock',
  summary: 'the lock and election recipes give one holder at a time, by fencing token, and replace a dead one',
  checkers: ['lock'],
  async setUp(client) {
    for (const path of ['/lock', ...[queue, election].flatMap(({ folder, resource }) => [folder, resource])]) {
      await client.ensurePath(path);
    }
  },
  generator: deal(kinds),
  worker(context) {
    const contenders = { queue: new Contender(queue, context), election: new Contender(election, context) };
    return { perform: (operation) => contenders[operation.f].step(operation) };
  },
};
