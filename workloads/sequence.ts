import type { GeneratorContext } from '../harness/generators.js';
import type { Workload } from '../systems/zookeeper/client/clients.js';
import { deal, type OperationOf } from './support/deck.js';

const PARENTS = ['/sequence/a', '/sequence/b'];
const CHILDREN_KEPT = 20;

const draw = ({ random }: GeneratorContext): { parent: string } => ({ parent: random.pick(PARENTS) });

const kinds = {
  next: { weight: 4, draw },
  pipeline: { weight: 1, draw },
  multi: { weight: 1, draw, needs: 'multi' },
  /** A child with no number still uses one up. */
  unnumbered: { weight: 1, draw },
  trim: { weight: 1, draw },
} as const;

export const sequence: Workload<OperationOf<typeof kinds>> = {
  name: 'sequence',
  summary: 'the numbers of sequential nodes are unique under their parent, and rise',
  async setUp(client) {
    for (const path of ['/sequence', ...PARENTS]) await client.ensurePath(path);
  },
  generator: deal(kinds),

  worker({ newClient }) {
    const client = newClient();
    return {
      async perform({ f, parent, value }) {
        if (!(await client.ensureConnected())) return false;
        // With a prefix of its own, the node of an unanswered create can be told from all others.
        const numbered = (part: string) =>
          ({ path: `${parent}/${value}${part}-`, data: value + part, mode: 'persistent-sequential' }) as const;
        switch (f) {
          case 'next':
            return (await client.send('create', numbered(''))).type === 'ok';
          case 'pipeline':
            void client.send('create', numbered('a'));
            return (await client.send('create', numbered('b'))).type === 'ok';
          case 'multi': {
            const steps = ['a', 'b'].map((part) => ({ f: 'create' as const, ...numbered(part) }));
            return (await client.send('multi', { steps })).type === 'ok';
          }
          case 'unnumbered':
            return (await client.create(`${parent}/${value}`, value)).type === 'ok';
          case 'trim': {
            const listing = await client.getChildren(parent);
            if (listing.type !== 'ok') return false;
            const surplus = listing.value.children.slice(CHILDREN_KEPT);
            await Promise.all(surplus.map((name) => client.delete(`${parent}/${name}`)));
            return true;
          }
        }
      },
    };
  },
};
