import type { GeneratorContext } from '../harness/generators.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { removeTree } from '../systems/zookeeper/client/recipes.js';
import { deal, type OperationOf } from './support/deck.js';
import { move } from './support/sessions.js';

/** Over all workers. Each replica is read whole several times in a run. */
const MOST_ELEMENTS = 1500;
/** Several, so that a listing stays short. */
const FOLDERS = Array.from({ length: 8 }, (_, at) => `/set/${at}`);

const draw = ({ random }: GeneratorContext): { folder: string } => ({ folder: random.pick(FOLDERS) });

const kinds = {
  add: { weight: 7, draw },
  /** Lists a folder on another replica, after a barrier. */
  read: { weight: 1, draw },
};

export const set: Workload<OperationOf<typeof kinds>> = {
  name: 'set',
  summary: 'no write that was acknowledged or seen is lost, on any replica',
  async setUp(client) {
    for (const path of ['/set', ...FOLDERS]) await client.ensurePath(path);
  },
  generator: deal(kinds),

  worker(context) {
    const client = context.newClient();
    /** Oldest first, and with the unanswered adds. A delete tests an element too: it must find it. */
    const elements: string[] = [];
    return {
      async perform({ f, folder, value }) {
        if (!(await client.ensureConnected())) return false;
        if (f === 'read') {
          // A local session cannot move, so a new one is opened in its place.
          const hasMoved =
            (await move(client, context)) || (client.hasLocalSessions && (await client.ensureConnected()));
          if (!hasMoved || !(await client.barrier())) return false;
          return (await client.getChildren(folder)).type === 'ok';
        }
        if (elements.length >= MOST_ELEMENTS / context.workers) {
          if (!(await removeTree(client, elements[0] as string))) return false;
          elements.shift();
        }
        const path = `${folder}/${value}`;
        const { type } = await client.create(path, value);
        if (type !== 'fail') elements.push(path);
        return type === 'ok';
      },
    };
  },
};
