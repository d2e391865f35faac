import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';
import { Rounds, roundOf } from './support/rounds.js';
import { move } from './support/sessions.js';

const ROUNDS = '/watch/rounds';
const MEMBERS = '/watch/members';

interface Aim {
  round: number;
  name: string;
  /** A child watch is set on the folder, or else on the node, where only a delete fires it. */
  watch: 'exists' | 'getData' | 'getChildren' | 'folder';
  changes: ('set' | 'delete')[];
}

function draw(context: GeneratorContext): Aim {
  const { random } = context;
  const watch = random.pick(['exists', 'exists', 'getData', 'getChildren', 'folder'] as const);
  const changes = Array.from({ length: random.integer(0, 2) }, () => random.pick(['set', 'delete'] as const));
  changes.push(watch === 'exists' || watch === 'getData' ? random.pick(['set', 'delete'] as const) : 'delete');
  return { round: roundOf(context), name: random.pick(['a', 'b', 'c']), watch, changes };
}

const drawSubscription = (context: GeneratorContext): Aim & { recursive: boolean; moves: boolean } => ({
  ...draw(context),
  recursive: context.random.chance(0.5),
  moves: context.random.chance(0.3),
});

const kinds = {
  /** Sets a watch, and leaves it to whoever changes the node next. */
  arm: { weight: 2, draw },
  /** The watching session changes a node itself. */
  change: { weight: 2, draw },
  fire: { weight: 3, draw },
  /** The change comes while the watching session has no connection. */
  'fire-while-away': { weight: 3, draw },
  /** The change is the end of another session. */
  'fire-by-close': { weight: 1, draw },
  'fire-persistent': { weight: 2, draw: drawSubscription, needs: 'persistent-watches' },
} as const;

type WatchOperation = OperationOf<typeof kinds>;

/** An operation that fires a watch has done its job only if an event came. */
class WatchWorker implements Worker<WatchOperation> {
  private readonly writer: Client;
  private readonly watcher: Client;
  /** Before 3.9, the kinds of watch that one session sets on a path disturb each other. This one sets one alone. */
  private readonly subscriber: Client;
  private readonly rounds: Rounds;
  private round?: number;
  private subscription?: { session: Client['session']; name: string };

  constructor(private readonly context: WorkerContext) {
    this.writer = context.newClient();
    this.watcher = context.newClient();
    this.subscriber = context.newClient();
    this.rounds = new Rounds(this.writer, ROUNDS);
  }

  async perform(operation: WatchOperation): Promise<boolean> {
    const { writer, watcher } = this;
    if (operation.round !== this.round) await this.dropOldWatches();
    this.round = operation.round;
    const folder = await this.rounds.enter(operation.round);
    if (!folder) return false;
    if (operation.f === 'fire-persistent') return this.firePersistent(folder, operation);
    if (!(await watcher.ensureConnected())) return false;
    switch (operation.f) {
      case 'arm':
        return this.arm(folder, operation);
      case 'change':
        return change(watcher, folder, operation);
      case 'fire':
        return (await this.arm(folder, operation)) && hears(watcher, () => change(writer, folder, operation));
      case 'fire-while-away':
        if (!(await this.arm(folder, operation))) return false;
        watcher.disconnect();
        await change(writer, folder, operation);
        return hears(watcher, () => move(watcher, this.context));
      case 'fire-by-close': {
        const member = `${MEMBERS}/${operation.value}`;
        await writer.create(member, operation.value, 'ephemeral');
        await Promise.all([watcher.barrier(), watcher.getData(member, true), watcher.getChildren(MEMBERS, true)]);
        return hears(watcher, () => writer.close());
      }
    }
  }

  /** Watches on the last round's nodes would pile up, since nothing fires them any more. */
  private async dropOldWatches(): Promise<void> {
    for (const client of [this.watcher, this.subscriber]) {
      if (client.node === undefined) client.abandon();
      else await client.close();
    }
  }

  private async arm(folder: string, { name, watch }: Pick<Aim, 'name' | 'watch'>): Promise<boolean> {
    const { watcher } = this;
    const path = `${folder}/${name}`;
    const read = await (watch === 'folder'
      ? watcher.getChildren(folder, true)
      : watcher.send(watch, { path, watch: true }));
    if (read.type === 'ok' || read.error !== 'NoNode') return read.type === 'ok';
    // Only `exists` sets a watch on a node that is not there.
    return watch === 'exists' || this.arm(folder, { name, watch: 'exists' });
  }

  private async firePersistent(folder: string, operation: WatchOperation & { f: 'fire-persistent' }): Promise<boolean> {
    const { subscriber, writer, context } = this;
    if (!(await subscriber.ensureConnected())) return false;
    const { session } = subscriber;
    if (!this.subscription || this.subscription.session !== session) {
      const { recursive } = operation;
      const added = await subscriber.send('addWatch', {
        path: recursive ? folder : `${folder}/${operation.name}`,
        recursive,
      });
      if (added.type !== 'ok') {
        subscriber.abandon();
        return false;
      }
      this.subscription = { session, name: operation.name };
    } else if (operation.moves && !(await move(subscriber, context))) return false;
    const { name } = this.subscription;
    return hears(subscriber, () => change(writer, folder, { ...operation, name }));
  }
}

/** Makes each change, or creates the node where it is missing. Gives whether any took effect. */
async function change(client: Client, folder: string, { name, changes, value }: WatchOperation): Promise<boolean> {
  const path = `${folder}/${name}`;
  let hasChanged = false;
  for (const [at, kind] of changes.entries()) {
    const outcome = await (kind === 'set' ? client.setData(path, `${value}-${at}`) : client.delete(path));
    const isMissing = outcome.type === 'fail' && outcome.error === 'NoNode';
    if ((isMissing ? await client.create(path, `${value}-${at}`) : outcome).type === 'ok') hasChanged = true;
  }
  return hasChanged;
}

/** An event comes before any reply that shows its change, so a barrier takes the place of a timeout. */
async function hears(client: Client, act: () => Promise<unknown>): Promise<boolean> {
  let hasHeard = false;
  client.onEvent = () => {
    hasHeard = true;
  };
  await act();
  if (client.node !== undefined) await client.barrier();
  return hasHeard;
}

export const watch: Workload<WatchOperation> = {
  name: 'watch',
  summary:
    'no watch event is missed, extra, mistyped or out of order; across reconnects and for persistent watches too',
  async setUp(client) {
    for (const path of ['/watch', ROUNDS, MEMBERS]) await client.ensurePath(path);
  },
  generator: deal(kinds),
  worker: (context) => new WatchWorker(context),
};
