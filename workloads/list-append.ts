import type { GeneratorContext } from '../harness/generators.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';
import { Transaction } from './support/transaction.js';

type Access = { f: 'append' | 'r'; slot: string };
type Step = ['append', key: string, element: string] | ['r', key: string, list: string[] | null];

const SLOTS = ['a', 'b', 'c', 'd'];
const LONGEST_LIST = 16;

const pathOf = (slot: string): string => `/list-append/${slot}`;

function accesses({ random }: GeneratorContext, choices: Access['f'][]): { accesses: Access[] } {
  const access = (): Access => ({ f: random.pick(choices), slot: random.pick(SLOTS) });
  return { accesses: Array.from({ length: random.integer(1, 4) }, access) };
}

const kinds = {
  update: { weight: 3, draw: (context: GeneratorContext) => accesses(context, ['append', 'append', 'r']) },
  query: { weight: 1, draw: (context: GeneratorContext) => accesses(context, ['r']) },
};

/**
 * A slot's node holds a generation and then that generation's list, and the two name a key. An append to a full list
 * begins the next generation. So lists stay short and the tree small, and yet no node's version ever starts again.
 */
function apply(transaction: Transaction, { f, slot }: Access, element: string): Step {
  const [generation, ...list] = transaction.get(pathOf(slot)).split(' ');
  if (f === 'r') return ['r', `${slot}${generation}`, list];
  const content = list.length < LONGEST_LIST ? [generation, ...list, element] : [Number(generation) + 1, element];
  transaction.set(pathOf(slot), content.join(' '));
  return ['append', `${slot}${content[0]}`, element];
}

export const listAppend: Workload<OperationOf<typeof kinds>> = {
  name: 'list-append',
  summary: 'transactions made of a multi and version checks are strictly serializable',
  needs: ['multi'],
  checkers: ['list-append'],
  async setUp(client) {
    await client.ensurePath('/list-append');
    for (const slot of SLOTS) await client.ensurePath(pathOf(slot), '0');
  },
  generator: deal(kinds),

  worker({ newClient, recorder }) {
    const client = newClient();
    return {
      async perform({ accesses, value }) {
        if (!(await client.ensureConnected())) return false;
        const paths = accesses.map(({ slot }) => pathOf(slot));
        const transaction = await Transaction.begin(client, paths);
        if (!transaction) return false;
        const steps = accesses.map((access, at) => apply(transaction, access, `${value}-${at}`));
        const unread = steps.map((step): Step => (step[0] === 'r' ? ['r', step[1], null] : step));
        const end = await recorder.operation({ workload: 'list-append', f: 'txn', value: unread }, async () => {
          const { type } = await client.send('multi', { steps: transaction.steps() });
          return type === 'ok' ? { type, value: steps } : { type };
        });
        return end.type === 'ok';
      },
    };
  },
};
