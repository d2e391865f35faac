// A workload of reads and writes on a few keys, and the checker that holds them to linearizability.
import { Budget, type Checker, checkLinearizability, type Model, perKey, repeat, type SystemWorkload } from 'zooquake';
import type { EtcdClient } from './etcd.js';

interface Access {
  f: 'read' | 'write';
  key: number;
  value: string | null;
}

/** A serializable read is answered by the member alone, with no word from its quorum. */
export function register(reads: 'linearizable' | 'serializable'): SystemWorkload<EtcdClient, Access> {
  return {
    name: 'register',
    summary: `${reads} reads, and writes of unique values`,
    generator: () =>
      perKey<Omit<Access, 'key'>>(
        { width: 2, everyMs: 2000 },
        // Readers never write: a write to a member that is cut off would stall them while it has stale values.
        repeat<Omit<Access, 'key'>>(({ worker }, serial) =>
          worker % 2 === 0 ? { f: 'read', value: null } : { f: 'write', value: `${worker}-${serial}` },
        ),
      ),

    worker({ newClient, recorder, worker, nodes }) {
      const client = newClient();
      // A worker keeps to one member, so that some still ask a member that has fallen behind.
      const node = nodes[worker % nodes.length] as number;
      return {
        async perform(access) {
          const { f, key, value } = access;
          const { type } = await recorder.operation({ workload: 'register', f, value: access }, async () => {
            if (f === 'write') return { type: (await client.put(node, `${key}`, `${value}`)) ? 'ok' : 'info' };
            const found = await client.get(node, `${key}`, reads === 'serializable');
            return found === undefined ? { type: 'fail' } : { type: 'ok', value: { ...access, value: found } };
          });
          return type === 'ok';
        },
      };
    },
  };
}

const model: Model<string | null, Access> = {
  initial: null,
  step: (state, { f, value }) => (f === 'write' || value === state ? value : undefined),
  effect: ({ f }) => (f === 'read' ? 'read' : 'overwrite'),
  key: ({ key }) => key,
  describeAction: ({ f, value }) => `${f} ${value}`,
};

export const linearizable: Checker = {
  name: 'linearizable',
  check: ({ operations }, limits) =>
    checkLinearizability(
      model,
      operations.map((operation) => ({ ...operation, action: operation.value as Access })),
      new Budget(limits),
    ),
};
