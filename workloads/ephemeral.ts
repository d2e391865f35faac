import type { Client } from '../harness/client/client.js';
import { mix, repeat } from '../harness/generators.js';
import type { Worker, WorkerContext, Workload } from '../harness/workload.js';

type EphemeralOperation =
  /** A new session, which creates a node at once. It leaves the old one closed, or to expire. */
  | { f: 'arrive'; leave: 'close' | 'abandon'; timeoutTicks: number; patient: boolean; value: string }
  | { f: 'create-contended'; slot: number; value: string }
  | { f: 'create-sequential'; value: string }
  | { f: 'delete-contended'; slot: number }
  | { f: 'delete-own' }
  | { f: 'list'; barrier: boolean }
  | { f: 'inspect'; slot: number }
  | { f: 'move' };

const LOCKS = '/locks';
const MEMBERS = '/members';
const SLOTS = 8;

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
        return (await client.create(`${LOCKS}/${operation.slot}`, operation.value, 'ephemeral')).type === 'ok';
      case 'delete-contended':
        return (await client.delete(`${LOCKS}/${operation.slot}`)).type === 'ok';
      case 'delete-own':
        return this.own.length > 1 && (await client.delete(this.own.pop() as string)).type === 'ok';
      case 'list':
        if (operation.barrier && !(await client.barrier())) return false;
        return (await client.getChildren(MEMBERS)).type === 'ok';
      case 'inspect':
        return (await client.getData(`${LOCKS}/${operation.slot}`)).type === 'ok';
      case 'move': {
        const others = context.nodes.filter((node) => node !== client.node);
        return (await client.resume(context.random.pick(others.length > 0 ? others : context.nodes))).type === 'ok';
      }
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
    await client.ensurePath(LOCKS);
    await client.ensurePath(MEMBERS);
  },
  generator: () =>
    mix<EphemeralOperation>(
      [
        3,
        repeat(({ random, worker }, serial) => ({
          f: 'arrive',
          leave: random.pick(['close', 'close', 'abandon'] as const),
          timeoutTicks: random.pick([2, 3, 5, 10]),
          patient: random.chance(0.5),
          value: `a${worker}-${serial}`,
        })),
      ],
      [
        4,
        repeat(({ random, worker }, serial) => ({
          f: 'create-contended',
          slot: random.integer(1, SLOTS),
          value: `c${worker}-${serial}`,
        })),
      ],
      [4, repeat(({ worker }, serial) => ({ f: 'create-sequential', value: `s${worker}-${serial}` }))],
      [2, repeat(({ random }) => ({ f: 'delete-contended', slot: random.integer(1, SLOTS) }))],
      [3, repeat(() => ({ f: 'delete-own' }))],
      [2, repeat(({ random }) => ({ f: 'list', barrier: random.chance(0.5) }))],
      [2, repeat(({ random }) => ({ f: 'inspect', slot: random.integer(1, SLOTS) }))],
      [1, repeat(() => ({ f: 'move' }))],
    ),
  worker: (context) => new EphemeralWorker(context),
};
