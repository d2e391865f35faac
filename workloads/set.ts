import { ensureNode, removeTree } from '../harness/client/recipes.js';
import type { GeneratorContext } from '../harness/generators.js';
import type { Workload } from '../harness/workload.js';
import { deal, type OperationOf } from './support/deck.js';
import { move } from './support/move.js';

/** Over all workers. Each replica is read whole several times in a run. */
const MOST_ELEMENTS = 1500;

const kinds = {
  add: { weight: 7 },
  read: { weight: 1, draw: ({ random, workers }: GeneratorContext) => ({ owner: random.integer(0, workers - 1) }) },
};

export const set: Workload<OperationOf<typeof kinds>> = {
  name: 'set',
  summary: 'no write that was acknowledged or seen is lost, on any replica',
  setUp: (client) => client.ensurePath('/set'),
  generator: deal(kinds),

  worker(context) {
    const client = context.newClient();
    const folder = `/set/${context.worker}`;
    /** Oldest first, and with the unanswered adds. A delete tests an element too: it must find it. */
    const elements: string[] = [];
    let hasFolder = false;
    return {
      async perform(operation) {
        if (!(await client.ensureConnected())) return false;
        if (!hasFolder) hasFolder = await ensureNode(client, folder);
        if (operation.f === 'read') {
          if (!(await move(client, context)) || !(await client.barrier())) return false;
          return (await client.getChildren(`/set/${operation.owner}`)).type === 'ok';
        }
        if (elements.length >= MOST_ELEMENTS / context.workers) {
          if (!(await removeTree(client, elements[0] as string))) return false;
          elements.shift();
        }
        const path = `${folder}/${operation.value}`;
        const { type } = await client.create(path, operation.value);
        if (type !== 'fail') elements.push(path);
        return type === 'ok';
      },
    };
  },
};
