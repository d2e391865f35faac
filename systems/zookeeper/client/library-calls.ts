import type * as ZooKeeper from 'node-zookeeper-client';
import type { Id } from '../../../history/ids.js';
import { formatId } from '../history/ids.js';
import { type Acl, type Answer, type Arguments, OPEN_ACL, type Stat } from '../history/requests.js';
import { type CallName, type Dialect, Refusal } from './dialect.js';

/** The library's published types leave out the arguments and results that matter here, so these are our own. */
type Callback<Results extends unknown[]> = (error: { name: string } | null | undefined, ...results: Results) => void;
type LibraryStat = Record<keyof Stat, number | Buffer>;
type LibraryAcl = { permission: number; id: { scheme: string; id: string } };

interface LibraryTransaction {
  create(path: string, data: Buffer, acl: LibraryAcl[]): unknown;
  setData(path: string, data: Buffer, version: number): unknown;
  remove(path: string, version: number): unknown;
  check(path: string, version: number): unknown;
  commit(done: Callback<[{ path?: string; stat?: LibraryStat; err?: number }[] | undefined]>): void;
}

export interface LibraryRequests {
  create(path: string, data: Buffer, acl: LibraryAcl[], done: Callback<[string]>): void;
  remove(path: string, version: number, done: Callback<[]>): void;
  setData(path: string, data: Buffer, version: number, done: Callback<[LibraryStat]>): void;
  setACL(path: string, acl: LibraryAcl[], version: number, done: Callback<[LibraryStat]>): void;
  exists(path: string, done: Callback<[LibraryStat | null]>): void;
  getData(path: string, done: Callback<[Buffer | undefined, LibraryStat]>): void;
  getChildren(path: string, done: Callback<[string[], LibraryStat]>): void;
  getACL(path: string, done: Callback<[LibraryAcl[], LibraryStat]>): void;
  addAuthInfo(scheme: string, credentials: Buffer): void;
  transaction(): LibraryTransaction;
}

export type LibraryCalls = {
  [F in CallName]?: (args: Arguments<F>, reply: (answer: Answer<F> | Refusal) => void) => void;
};

export const idOf = (long: Buffer): Id => formatId(long.readBigInt64BE());

function statOf(stat: LibraryStat): Stat {
  const id = (field: keyof Stat): Id => idOf(stat[field] as Buffer);
  const time = (field: keyof Stat): number => Number((stat[field] as Buffer).readBigInt64BE());
  const { version, cversion, aversion, dataLength, numChildren } = stat as Record<keyof Stat, number>;
  const zxids = { czxid: id('czxid'), mzxid: id('mzxid'), pzxid: id('pzxid') };
  const counts = { version, cversion, aversion, dataLength, numChildren };
  return { ...zxids, ctime: time('ctime'), mtime: time('mtime'), ephemeralOwner: id('ephemeralOwner'), ...counts };
}

/** `NO_NODE` becomes `NoNode`. Our own table of codes is not asked, since it may be what is wrong. */
const errorOf = ({ name }: { name: string }): string =>
  name.replace(/_?([A-Z])([A-Z]*)/g, (_, first: string, rest: string) => first + rest.toLowerCase());

/** Passes on the library's error, or else what `answer` makes of its results. */
function relay<Results extends unknown[], A>(
  reply: (answer: A | Refusal) => void,
  answer: (...results: Results) => A | Refusal,
): Callback<Results> {
  return (error, ...results) => reply(error ? new Refusal(errorOf(error)) : answer(...results));
}

/** The requests of the tree workload, made with node-zookeeper-client. They set no watch and make only persistent znodes. */
export function libraryCalls(
  library: Pick<typeof ZooKeeper, 'ACL' | 'Id'>,
  client: LibraryRequests,
  dialect: Dialect,
): LibraryCalls {
  const aclOf = (acl: Acl[] = OPEN_ACL): LibraryAcl[] =>
    acl.map(({ perms, scheme, id }) => new library.ACL(perms, new library.Id(scheme, id)) as unknown as LibraryAcl);
  const at = ({ path }: { path: string }): string => dialect.toWire(path);
  const justStat = (stat: LibraryStat): { stat: Stat } => ({ stat: statOf(stat) });
  return {
    create: (args, reply) =>
      client.create(
        at(args),
        Buffer.from(args.data),
        aclOf(args.acl),
        relay(reply, (path) => ({ created: dialect.fromWire(path) })),
      ),
    delete: (args, reply) =>
      client.remove(
        at(args),
        args.version,
        relay(reply, () => ({})),
      ),
    setData: (args, reply) => client.setData(at(args), Buffer.from(args.data), args.version, relay(reply, justStat)),
    setAcl: (args, reply) => client.setACL(at(args), aclOf(args.acl), args.version, relay(reply, justStat)),
    exists: (args, reply) =>
      client.exists(
        at(args),
        relay(reply, (stat) => (stat ? justStat(stat) : new Refusal('NoNode'))),
      ),
    getData: (args, reply) =>
      client.getData(
        at(args),
        relay(reply, (data, stat) => ({ data: data?.toString() ?? '', ...justStat(stat) })),
      ),
    getChildren: (args, reply) =>
      client.getChildren(
        at(args),
        relay(reply, (children, stat) => ({ children: children.sort(), ...justStat(stat) })),
      ),
    getAcl(args, reply) {
      const entryOf = ({ permission, id }: LibraryAcl): Acl => ({ perms: permission, scheme: id.scheme, id: id.id });
      client.getACL(
        at(args),
        relay(reply, (acl, stat) => ({ acl: acl.map(entryOf), ...justStat(stat) })),
      );
    },
    multi({ steps }, reply) {
      const transaction = client.transaction();
      for (const step of steps) {
        if (step.f === 'create') transaction.create(at(step), Buffer.from(step.data), aclOf(step.acl));
        else if (step.f === 'setData') transaction.setData(at(step), Buffer.from(step.data), step.version);
        else transaction[step.f === 'delete' ? 'remove' : 'check'](at(step), step.version);
      }
      transaction.commit((error, results = []) => {
        const culprit = results.findIndex(({ err }) => err);
        if (error) return reply(new Refusal(errorOf(error), culprit < 0 ? undefined : culprit));
        const resultOf = ({ path, stat }: (typeof results)[number]): object =>
          path === undefined ? (stat ? justStat(stat) : {}) : { created: dialect.fromWire(path) };
        return reply({ results: results.map(resultOf) });
      });
    },
    // The library keeps the reply to a login to itself. A server that refuses one hangs up, so a later reply will do.
    addAuth({ scheme, credentials }, reply) {
      client.addAuthInfo(scheme, Buffer.from(credentials));
      client.exists(
        at({ path: '/' }),
        relay(reply, () => ({})),
      );
    },
  };
}
