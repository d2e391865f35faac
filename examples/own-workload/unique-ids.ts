// A recipe of your own, and the promise that it must keep: a path's version, taken as an id, is never given out twice.
import { type Anomaly, type Checker, type OperationCall, repeat, type Workload } from 'zooquake';

const NAME = 'unique-ids';

export const uniqueIds: Workload<{ f: 'next-id' }> = {
  name: NAME,
  summary: 'each write to one path gives a new id',
  setUp: (client) => client.ensurePath('/ids'),
  generator: () => repeat(() => ({ f: 'next-id' })),

  worker({ newClient, recorder }) {
    const client = newClient();
    return {
      async perform({ f }) {
        if (!(await client.ensureConnected())) return false;
        const { type } = await recorder.operation({ workload: NAME, f, value: null }, async () => {
          const write = await client.setData('/ids', '');
          return { type: write.type, value: write.type === 'ok' ? write.value.stat.version : null };
        });
        // Like many real recipes, it makes its path again if that has gone.
        if (type === 'fail') await Promise.all([client.create('/'), client.create('/ids')]);
        return type === 'ok';
      },
    };
  },
};

export const noIdTwice: Checker = {
  name: 'no-id-twice',

  check({ operations }) {
    const holders = new Map<unknown, OperationCall>();
    const anomalies: Anomaly[] = [];
    for (const operation of operations) {
      if (operation.workload !== NAME || operation.type !== 'ok') continue;
      const earlier = holders.get(operation.value);
      holders.set(operation.value, operation);
      if (!earlier) continue;
      anomalies.push({
        type: 'duplicate-id',
        message: `The id ${operation.value} was given out twice.`,
        guarantee: 'No two callers get the same id.',
        events: [earlier.completed, operation.completed],
      });
    }
    return { anomalies, figures: { ids: holders.size } };
  },
};
