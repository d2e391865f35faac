import { mix, repeat } from '../../harness/generators.js';
import type { SystemWorkload } from '../../harness/workload.js';
import type { NodeId } from '../../history/ids.js';
import type { ImmClient } from './client.js';
import { OBJECTS } from './model.js';

interface Access {
  f: 'write' | 'transaction' | 'abort' | 'read';
  node: NodeId;
  objects: number[];
}

const RECENT_OBJECTS = 4;

export const objects: SystemWorkload<ImmClient, Access> = {
  name: 'objects',
  summary: 'for OpenSAF: writes from every node, alone and in transactions of which some are aborted, and reads',
  needs: ['imm'],
  concurrency: 6,
  generator({ nodes }) {
    const access = (f: Access['f'], count: number) =>
      repeat<Access>(({ random }) => {
        const first = random.integer(0, OBJECTS - 1);
        return {
          f,
          node: random.pick(nodes),
          objects: Array.from({ length: count }, (_, at) => (first + at) % OBJECTS),
        };
      });
    const generator = mix(
      [3, access('write', 1)],
      [3, access('transaction', 3)],
      [1, access('abort', 2)],
      [3, access('read', 1)],
    );
    return Object.assign(generator, { kinds: ['write', 'transaction', 'abort', 'read'] });
  },
  worker({ newClient }) {
    const client = newClient();
    let recent: number[] = [];
    return {
      async perform({ f, node, objects }) {
        // Most objects are never written, so a read takes in those that this worker has just tried to change.
        if (f === 'read') return client.read(node, [...objects, ...recent]);
        recent = [...recent, ...objects].slice(-RECENT_OBJECTS);
        const { type, error } = await client.write(node, objects, f === 'abort');
        return f === 'abort' ? type === 'fail' && /CcbObjectModify/.test(`${error}`) : type === 'ok';
      },
    };
  },
};
