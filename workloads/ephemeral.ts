import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import type { Outcome, RequestName } from '../systems/zookeeper/history/requests.js';
import { deal, type OperationOf } from './support/deck.js';
import { briefTimeoutMs, move } from './support/sessions.js';

const SLOTS = '/ephemeral/slots';
const MEMBERS = '/ephemeral/members';

const slot = ({ random }: GeneratorContext): { slot: number } => ({ slot: random.integer(1, 8) });

const kinds = {
  /** A new session, which creates a node at once. It leaves the old one closed, or to expire. */
  arrive: {
    weight: 3,
    draw: ({ random }: GeneratorContext) => ({
      leave: random.pick(['close', 'close', 'abandon'] as const),
      timeoutTicks: random.pick([2, 3, 5, 10]),
      patient: random.chance(0.5),
    }),
  },
  'create-sequential': { weight: 4 },
  'delete-own': { weight: 3 },
  'create-contended': { weight: 4, draw: slot },
  inspect: { weight: 2, draw: slot },
  'delete-contended': { weight: 2, draw: slot },
  list: { weight: 2, draw: ({ random }: GeneratorContext) => ({ barrier: random.chance(0.5) }) },
  move: { weight: 1 },
};

type EphemeralOperation = OperationOf<typeof kinds>;

class EphemeralWorker implements Worker<EphemeralOperation> {
  private readonly client: Client;
  /** The sequential nodes of the present session. Its first is never deleted, so it shows when the session ends. */
  private own: string[] = [];
  private lastArrival = { timeoutTicks: 10, patient: false };

  constructor(private readonly context: WorkerContext) {
    this.client = context.newClient();
  }

  async perform(operation: EphemeralOperation): Promise<boolean> {
    const { client, context } = this;
    const startedAt = context.time.now();
    const succeeded = await this.attempt(operation);
    // An application whose answer took longer than its session lasts takes that for lost, and starts afresh.
    const wasTooSlow = context.time.now() - startedAt > (client.session?.grantedMs ?? Infinity);
    if (wasTooSlow && operation.f !== 'arrive' && client.node !== undefined) {
      client.abandon();
      if (await this.ensureSession()) await this.join(`${operation.value}-afresh`);
    }
    return succeeded;
  }

  private async attempt(operation: EphemeralOperation): Promise<boolean> {
    const { client, context } = this;
    if (operation.f === 'arrive') {
      if (operation.leave === 'close' && client.node !== undefined) await client.close();
      client.abandon();
      this.lastArrival = operation;
    }
    if (!(await this.ensureSession())) return false;
    switch (operation.f) {
      case 'arrive':
      case 'create-sequential':
        return this.join(operation.value);
      case 'delete-own':
        while (this.own.length < 2) if (!(await this.join(`${operation.value}-${this.own.length}`))) return false;
        return (await client.delete(this.own.pop() as string)).type === 'ok';
      case 'create-contended':
      case 'delete-contended':
      case 'inspect':
        return this.contend(operation);
      case 'list':
        if (operation.barrier && !(await client.barrier())) return false;
        return (await client.getChildren(MEMBERS)).type === 'ok';
      case 'move':
        return move(client, context);
    }
  }

  /** A refusal is evidence too. The second try removes its cause. */
  private async contend({ f, slot, value }: EphemeralOperation & { slot: number }): Promise<boolean> {
    const { client } = this;
    const path = `${SLOTS}/${slot}`;
    const create = (data: string): Promise<Outcome<RequestName>> => client.create(path, data, 'ephemeral');
    const attempt = (data: string): Promise<Outcome<RequestName>> =>
      f === 'create-contended' ? create(data) : f === 'inspect' ? client.getData(path) : client.delete(path);
    const first = await attempt(value);
    if (first.type !== 'fail' || client.node === undefined) return first.type === 'ok';
    await (first.error === 'NodeExists' ? client.delete(path) : create(value));
    return (await attempt(`${value}-again`)).type === 'ok';
  }

  /** Like some real clients, a patient one waits for a slow handshake well past its session's timeout. */
  private async ensureSession(): Promise<boolean> {
    const { tickMs, syncLimit } = this.context.timing;
    const timeoutMs = briefTimeoutMs(this.context, this.lastArrival.timeoutTicks);
    const patienceMs = this.lastArrival.patient ? 2 * syncLimit * tickMs : timeoutMs;
    const before = this.client.session;
    const connected = await this.client.ensureConnected({ timeoutMs, patienceMs });
    if (this.client.session !== before) this.own = [];
    return connected;
  }

  /** Real clients try again after a lost connection. The second try is an operation of its own in the history. */
  private async join(value: string): Promise<boolean> {
    let outcome = await this.client.create(`${MEMBERS}/m-`, value, 'ephemeral-sequential');
    if (outcome.type === 'info' && (await this.ensureSession())) {
      outcome = await this.client.create(`${MEMBERS}/m-`, `${value}-again`, 'ephemeral-sequential');
    }
    if (outcome.type === 'ok') this.own.push(outcome.value.created);
    return outcome.type === 'ok';
  }
}

export const ephemeral: Workload<EphemeralOperation> = {
  name: 'ephemeral',
  summary: 'an ephemeral node lives exactly as long as its session, while sessions arrive, move, close and expire',
  async setUp(client) {
    for (const path of ['/ephemeral', SLOTS, MEMBERS]) await client.ensurePath(path);
  },
  generator: deal(kinds),
  worker: (context) => new EphemeralWorker(context),
};
