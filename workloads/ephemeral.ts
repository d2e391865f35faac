import type { Client } from '../harness/client/client.js';
import type { GeneratorContext } from '../harness/generators.js';
import type { Worker, WorkerContext, Workload } from '../harness/workload.js';
import { deal, type OperationOf } from './support/deck.js';
import { move } from './support/move.js';

const SLOTS = '/ephemeral/slots';
const MEMBERS = '/ephemeral/members';

const slot = ({ random }: GeneratorContext): { slot: number } => ({ slot: random.integer(1, 4) });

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
      case 'create-contended':
        return (await client.create(`${SLOTS}/${operation.slot}`, operation.value, 'ephemeral')).type === 'ok';
      case 'delete-contended':
        return (await client.delete(`${SLOTS}/${operation.slot}`)).type === 'ok';
      case 'delete-own':
        return this.own.length > 1 && (await client.delete(this.own.pop() as string)).type === 'ok';
      case 'list':
        if (operation.barrier && !(await client.barrier())) return false;
        return (await client.getChildren(MEMBERS)).type === 'ok';
      case 'inspect':
        return (await client.getData(`${SLOTS}/${operation.slot}`)).type === 'ok';
      case 'move':
        return move(client, context);
    }
  }

  /** Like some real clients, a patient one waits for a slow handshake well past its session's timeout. */
  private async ensureSession(): Promise<boolean> {
    const { tickMs, syncLimit } = this.context.timing;
    const timeoutMs = this.lastArrival.timeoutTicks * tickMs;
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
