import type { GeneratorContext } from '../../harness/generators.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { WorkerContext } from '../../systems/zookeeper/client/clients.js';
import type { Outcome, RequestName, WatcherType } from '../../systems/zookeeper/history/requests.js';
import { move } from './sessions.js';
import { areAnswered, choose } from './variants.js';

const MODES = ['data', 'children', 'persistent', 'recursive'] as const;
const TYPES: readonly WatcherType[] = [...MODES, 'any'];

interface Overlap {
  /** In the order in which they are set. One may come twice. */
  modes: (typeof MODES)[number][];
  removed: WatcherType[];
}

export function drawOverlap({ random }: GeneratorContext): Overlap {
  return {
    modes: Array.from({ length: random.integer(2, 5) }, () => random.pick(MODES)),
    removed: random.shuffled(TYPES).slice(0, random.integer(0, 2)),
  };
}

/** The operations of `edges` that set watches. Each has a znode of its own, and leaves no watch if it succeeds. */
export class WatchEdges {
  constructor(
    private readonly client: Client,
    private readonly other: Client,
    private readonly context: WorkerContext,
  ) {}

  /** Two sessions watch a znode in both ways. One takes some of that back, which must leave the rest as it is. */
  async unwatch(path: string, value: string, variant: number): Promise<boolean> {
    const { client, other } = this;
    const types = ['data', 'children', 'any'] as const;
    const [removed, checked] = [choose(variant, types), choose(Math.floor(variant / 3), types)];
    const child = `${path}/a`;
    // Only on a znode that nobody else watches: from 3.6 to 3.8, checkWatches takes another's watch for one's own.
    const check = (): Promise<Outcome<RequestName>> => client.send('checkWatches', { path: child, type: checked });
    const isSet = await areAnswered(
      other.getData(path, true),
      other.getChildren(path, true),
      client.create(child, value),
      ...[path, child].flatMap((each) => [
        client.getData(each, true),
        client.getChildren(each, true),
        ...(each === child ? [check()] : []),
        client.send('removeWatches', { path: each, type: removed }),
      ]),
      check(),
    );
    return (
      isSet &&
      (await areAnswered(client.setData(path, `${value}-changed`), client.delete(child), check())) &&
      (await other.barrier()) !== undefined
    );
  }

  /** Changes at three depths under a persistent watch, which is then removed while another session's stays. */
  async unsubscribe(path: string, value: string, variant: number): Promise<boolean> {
    const { client, other } = this;
    const [child, grandchild] = [`${path}/a`, `${path}/a/b`];
    const remove = (each: Client): Promise<Outcome<RequestName>> => each.send('removeWatches', { path, type: 'any' });
    const isSet = await areAnswered(other.send('addWatch', { path, recursive: variant % 3 > 0 }));
    return (
      isSet &&
      (await areAnswered(
        client.send('addWatch', { path, recursive: variant % 2 > 0 }),
        client.create(child, value),
        client.create(grandchild, value),
        client.setData(path, `${value}-changed`),
        remove(client),
        client.setData(grandchild, `${value}-changed`),
        client.delete(grandchild),
        client.delete(child),
      )) &&
      (await other.barrier()) !== undefined &&
      areAnswered(remove(other))
    );
  }

  /** One connection has watches of several modes on a znode. To fire or to remove one must leave the others as they are. */
  async overlap(path: string, value: string, { modes, removed }: Overlap): Promise<boolean> {
    const { client } = this;
    const child = `${path}/a`;
    const set = (mode: Overlap['modes'][number]): Promise<Outcome<RequestName>> => {
      if (mode === 'data') return client.getData(path, true);
      if (mode === 'children') return client.getChildren(path, true);
      return client.send('addWatch', { path, recursive: mode === 'recursive' });
    };
    const checkAll = (): Promise<Outcome<RequestName>>[] =>
      TYPES.map((type) => client.send('checkWatches', { path, type }));
    return areAnswered(
      ...modes.map(set),
      ...removed.map((type) => client.send('removeWatches', { path, type })),
      ...checkAll(),
      client.setData(path, `${value}-changed`),
      client.create(child, value),
      ...checkAll(),
      client.setData(path, `${value}-again`),
      client.delete(child),
      client.send('removeWatches', { path, type: 'any' }),
    );
  }

  /** Watches are set again on another server with nothing to make up for, though their znode changed at the last zxid seen. */
  async rewatch(path: string, value: string, variant: number): Promise<boolean> {
    const { client, context } = this;
    const [child, absent] = [`${path}/a`, `${path}/b`];
    const isSet = await areAnswered(
      variant % 2 > 0 ? client.setData(path, `${value}-first`) : client.create(child, value),
      client.getData(path, true),
      client.getChildren(path, true),
      client.send('exists', { path: absent, watch: true }),
    );
    return (
      isSet &&
      (await move(client, context)) &&
      areAnswered(client.create(absent, value), client.setData(path, `${value}-changed`))
    );
  }
}
