import type { GeneratorContext } from '../harness/generators.js';
import type { OperationEnd } from '../harness/recorder.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';
import { Transaction } from './support/transaction.js';

const ACCOUNTS = Array.from({ length: 8 }, (_, at) => `/bank/${at}`);
/** The others rest, so that half a transfer stays in sight for a while before it is overwritten. */
const BUSY_ACCOUNTS = 4;
const SHIFT_MS = 500;
const OPENING_BALANCE = 20;
const BOOKS = { total: ACCOUNTS.length * OPENING_BALANCE };

/** An account holds its balance, and then a word that makes the write unique. Null if it holds anything else. */
function balanceOf(data: string): number | null {
  const balance = Number.parseInt(data, 10);
  return Number.isSafeInteger(balance) ? balance : null;
}

function draw({ random, now }: GeneratorContext): { from: string; to: string; amount: number } {
  const first = Math.floor(now() / SHIFT_MS) % ACCOUNTS.length;
  const busy = [...ACCOUNTS, ...ACCOUNTS].slice(first, first + BUSY_ACCOUNTS);
  const [from, to] = random.shuffled(busy) as [string, string];
  return { from, to, amount: random.integer(1, 10) };
}

const kinds = {
  transfer: { weight: 3, draw },
  /** A transfer with a step that must fail between its two halves. */
  'doomed-transfer': { weight: 1, draw },
  read: { weight: 2 },
  'multi-read': { weight: 2, needs: 'multi-read' },
} as const;

export const bank: Workload<OperationOf<typeof kinds>> = {
  name: 'bank',
  summary: 'a multi is atomic: transfers between accounts never change the total',
  needs: ['multi'],
  checkers: ['bank'],
  async setUp(client) {
    await client.ensurePath('/bank');
    for (const account of ACCOUNTS) await client.ensurePath(account, `${OPENING_BALANCE}`);
  },
  generator: deal(kinds),

  worker({ newClient, recorder }) {
    const client = newClient();

    async function readAndCheck(): Promise<OperationEnd> {
      const transaction = await Transaction.begin(client, ACCOUNTS);
      if (!transaction || (await client.send('multi', { steps: transaction.steps() })).type !== 'ok') {
        return { type: 'fail' };
      }
      return { type: 'ok', value: ACCOUNTS.map((account) => balanceOf(transaction.get(account))) };
    }

    async function readSnapshot(): Promise<OperationEnd> {
      const read = await client.send('multiRead', { paths: ACCOUNTS });
      if (read.type !== 'ok') return { type: 'fail' };
      const balances = read.value.results.flatMap((result) => ('data' in result ? [balanceOf(result.data)] : []));
      return balances.length === ACCOUNTS.length ? { type: 'ok', value: balances } : { type: 'fail' };
    }

    return {
      async perform(operation) {
        if (!(await client.ensureConnected())) return false;
        if (operation.f === 'read' || operation.f === 'multi-read') {
          const read = operation.f === 'read' ? readAndCheck : readSnapshot;
          return (await recorder.operation({ workload: 'bank', f: 'read', value: BOOKS }, read)).type === 'ok';
        }
        const { from, to, value } = operation;
        const transaction = await Transaction.begin(client, [from, to]);
        if (!transaction) return false;
        const balance = (account: string): number => balanceOf(transaction.get(account)) ?? 0;
        const amount = Math.min(operation.amount, balance(from));
        transaction.set(from, `${balance(from) - amount} ${value}`);
        transaction.set(to, `${balance(to) + amount} ${value}`);
        const steps = transaction.steps();
        if (operation.f === 'doomed-transfer') steps.splice(1, 0, { f: 'check', path: '/bank', version: 1 });
        const { type } = await recorder.operation(
          { workload: 'bank', f: 'transfer', value: { from, to, amount } },
          async () => ({ type: (await client.send('multi', { steps })).type }),
        );
        return operation.f === 'transfer' ? type === 'ok' : type !== 'info' && client.node !== undefined;
      },
    };
  },
};
