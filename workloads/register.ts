import { mix, perKey, repeat } from '../harness/generators.js';
import type { Workload } from '../harness/workload.js';

type RegisterOperation = { key: number } & ({ f: 'read' } | { f: 'write' | 'cas'; value: string });

const KEYS = { width: 4, everyMs: 2000 };

export const register: Workload<RegisterOperation> = {
  name: 'register',
  summary: 'reads, writes and compare-and-sets over many keys are linearizable',
  setUp: (client) => client.ensurePath('/register'),

  generator: () =>
    perKey(
      KEYS,
      mix<{ f: 'read' } | { f: 'write' | 'cas'; value: string }>(
        [2, repeat(() => ({ f: 'read' }))],
        [1, repeat(({ worker }, serial) => ({ f: 'write', value: `w${worker}-${serial}` }))],
        [1, repeat(({ worker }, serial) => ({ f: 'cas', value: `c${worker}-${serial}` }))],
      ),
    ),

  worker({ newClient }) {
    const client = newClient();
    const existing = new Set<number>();
    return {
      async perform(operation) {
        const path = `/register/${operation.key}`;
        if (!(await client.ensureConnected())) return false;
        if (!existing.has(operation.key)) {
          const created = await client.create(path);
          if (created.type !== 'ok' && created.error !== 'NodeExists') return false;
          existing.add(operation.key);
        }
        if (operation.f === 'write') return (await client.setData(path, operation.value)).type === 'ok';
        // A plain read may be stale. That is good enough for a cas, which then is refused.
        if (operation.f === 'read' && !(await client.barrier())) return false;
        const read = await client.getData(path);
        if (read.type !== 'ok' || operation.f === 'read') return read.type === 'ok';
        return (await client.setData(path, operation.value, read.value.stat.version)).type === 'ok';
      },
    };
  },
};
