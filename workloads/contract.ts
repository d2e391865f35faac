import type { Worker } from '../harness/workload.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { breaksOff } from '../systems/zookeeper/client/outcomes.js';
import { type Clause, CONTRACT, type ContractAnswer } from '../systems/zookeeper/history/contract.js';
import { deal, type OperationOf } from './support/deck.js';
import { BrokenOff, Questions } from './support/questions.js';

const UNRECORDED = { unrecorded: true };

const kinds = {
  ...(Object.fromEntries(Object.keys(CONTRACT).map((clause) => [clause, { weight: 1 }])) as Record<
    Clause,
    { weight: 1 }
  >),
  'config-data': { weight: 1, needs: 'reconfig' },
} as const;

type ContractOperation = OperationOf<typeof kinds>;

/** Each question gets a new session and a folder of its own, so that none depends on what an earlier one left. */
class ContractWorker implements Worker<ContractOperation> {
  private readonly client: Client;
  private readonly leftovers: string[] = [];

  constructor(private readonly context: WorkerContext) {
    this.client = context.newClient({ root: '' });
  }

  async perform({ f, value }: ContractOperation): Promise<boolean> {
    const { client, context } = this;
    if (!(await client.ensureConnected())) return false;
    const node = client.node as number;
    const folder = `/zooquake-contract-${value}`;
    this.leftovers.push(folder);
    const { type } = await context.recorder.operation({ workload: 'contract', f, value: { node } }, async () => {
      const made = await client.send('create', { path: folder, data: '', mode: 'persistent' }, UNRECORDED);
      if (made.type !== 'ok') return { type: 'fail' };
      try {
        const answered: ContractAnswer = { node, answer: await new Questions(client, folder, context)[f]() };
        return { type: 'ok', value: answered };
      } catch (error) {
        if (error instanceof BrokenOff) return { type: 'fail' };
        throw error;
      }
    });
    while (this.leftovers[0] && (await this.remove(this.leftovers[0]))) this.leftovers.shift();
    if (client.node === undefined) client.abandon();
    else await client.close();
    return type === 'ok';
  }

  /** Gives whether every request was answered. No znode that is closed to us has children. */
  private async remove(path: string): Promise<boolean> {
    const { client } = this;
    const listing = await client.send('getChildNames', { path }, UNRECORDED);
    if (listing.type === 'ok') await Promise.all(listing.value.children.map((name) => this.remove(`${path}/${name}`)));
    return !breaksOff(await client.send('delete', { path, version: -1 }, UNRECORDED));
  }
}

export const contract: Workload<ContractOperation> = {
  name: 'contract',
  summary:
    "a server gives ZooKeeper's answers about its own znodes, ACL schemes, limits, and what it removes by itself",
  needs: ['usual-contract'],
  concurrency: 3,
  checkers: ['contract'],
  generator: deal(kinds),
  worker: (context) => new ContractWorker(context),
};
