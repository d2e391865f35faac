import type { GeneratorContext } from '../harness/generators.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { ensureNode } from '../systems/zookeeper/client/recipes.js';
import { deal, type OperationOf } from './support/deck.js';
import { Rounds, roundOf } from './support/rounds.js';

const WIDTH = 4;

/** No two rounds share a key, so that a key alone names a register in an exported history. */
const keysOf = (round: number): number[] => Array.from({ length: WIDTH }, (_, at) => round * WIDTH + at);

function draw(context: GeneratorContext): { round: number; key: number } {
  const round = roundOf(context);
  return { round, key: round * WIDTH + context.random.integer(0, WIDTH - 1) };
}

const kinds = {
  read: { weight: 2, draw },
  'sync-and-read': { weight: 2, draw },
  write: { weight: 1, draw },
  cas: { weight: 1, draw },
};

export const register: Workload<OperationOf<typeof kinds>> = {
  name: 'register',
  summary: 'reads, writes and compare-and-sets over many keys are linearizable',
  setUp: (client) => client.ensurePath('/register'),
  generator: deal(kinds),

  worker({ newClient }) {
    const client = newClient();
    // A session that writes gets stuck behind its write on a replica that lags, which is where a sync matters.
    const reader = newClient();
    const rounds = new Rounds(client, '/register', async (folder, round) =>
      (await Promise.all(keysOf(round).map((key) => ensureNode(client, `${folder}/${key}`)))).every(Boolean),
    );
    return {
      async perform({ f, round, key, value }) {
        const folder = await rounds.enter(round);
        if (!folder) return false;
        const path = `${folder}/${key}`;
        if (f === 'write') return (await client.setData(path, value)).type === 'ok';
        if (f === 'sync-and-read') {
          if (!(await reader.ensureConnected())) return false;
          void reader.send('sync', { path });
          return (await reader.getData(path)).type === 'ok';
        }
        // A plain read may be stale. That is good enough for a cas, which then is refused.
        if (f === 'read' && !(await client.barrier())) return false;
        const read = await client.getData(path);
        if (read.type !== 'ok' || f === 'read') return read.type === 'ok';
        return (await client.setData(path, value, read.value.stat.version)).type === 'ok';
      },
    };
  },
};
