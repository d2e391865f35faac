import type { Stamp } from '../../../history/event.js';
import type { Span } from '../../../history/history.js';
import type { Id, NodeId } from '../../../history/ids.js';

export interface Stat {
  czxid: Id;
  mzxid: Id;
  pzxid: Id;
  ctime: number;
  mtime: number;
  version: number;
  cversion: number;
  aversion: number;
  ephemeralOwner: Id;
  dataLength: number;
  numChildren: number;
}

export interface Acl {
  /** A sum of read 1, write 2, create 4, delete 8 and admin 16. */
  perms: number;
  scheme: string;
  id: string;
}

export const OPEN_ACL: Acl[] = [{ perms: 31, scheme: 'world', id: 'anyone' }];

export type CreateMode =
  'persistent' | 'ephemeral' | 'persistent-sequential' | 'ephemeral-sequential' | 'container' | 'ttl';

export interface CreateArguments {
  path: string;
  data: string;
  mode: CreateMode;
  /** Left out for `OPEN_ACL`. */
  acl?: Acl[];
  ttlMs?: number;
  /** Empty data is sent as null. */
  isNull?: boolean;
}

/** A barrier's write names this, so that it is refused, on a target that has no multi. */
export const NO_SUCH_VERSION = -2;

/** A version of -1 matches any. */
export type MultiStep =
  | ({ f: 'create' } & CreateArguments)
  | { f: 'delete'; path: string; version: number }
  | { f: 'setData'; path: string; data: string; version: number }
  | { f: 'check'; path: string; version: number };

export interface WatchedPaths {
  data: string[];
  exist: string[];
  child: string[];
  persistent: string[];
  recursive: string[];
}

export type WatcherType = 'data' | 'children' | 'persistent' | 'recursive' | 'any';

/** The kinds of watch that each type means. */
export const KINDS_OF: Record<WatcherType, (keyof WatchedPaths)[]> = {
  data: ['data', 'exist'],
  children: ['child'],
  persistent: ['persistent'],
  recursive: ['recursive'],
  any: ['data', 'exist', 'child', 'persistent', 'recursive'],
};

type Nothing = Record<never, never>;

/** Every request that the recording client can send: its arguments, and what a successful reply adds to them. */
export interface Requests {
  /** The handshake. `client` names who holds the connection; `resume` is left out for a new session. */
  connect: {
    args: { client: string; timeoutMs: number; resume?: Id; lastZxid?: Id };
    result: { session: Id; grantedMs: number };
  };
  close: { args: Nothing; result: Nothing };
  /** `withStat` makes it a create2. */
  create: { args: CreateArguments & { withStat?: boolean }; result: { created: string; stat?: Stat } };
  delete: { args: { path: string; version: number }; result: Nothing };
  setData: { args: { path: string; data: string; version: number; isNull?: boolean }; result: { stat: Stat } };
  setAcl: { args: { path: string; acl: Acl[]; version: number }; result: { stat: Stat } };
  multi: { args: { steps: MultiStep[] }; result: { results: { created?: string; stat?: Stat }[] } };
  exists: { args: { path: string; watch?: boolean }; result: { stat: Stat } };
  getData: { args: { path: string; watch?: boolean }; result: { data: string; stat: Stat } };
  getChildren: { args: { path: string; watch?: boolean }; result: { children: string[]; stat: Stat } };
  /** ZooKeeper's first getChildren, which gives no Stat. */
  getChildNames: { args: { path: string }; result: { children: string[] } };
  getAllChildrenNumber: { args: { path: string }; result: { count: number } };
  getEphemerals: { args: { prefix: string }; result: { paths: string[] } };
  getAcl: { args: { path: string }; result: { acl: Acl[]; stat: Stat } };
  multiRead: { args: { paths: string[] }; result: { results: ({ data: string; stat: Stat } | { error: string })[] } };
  /** A multiRead of getChildren. Each result is a list of names, or an error. */
  multiList: { args: { paths: string[] }; result: { listings: (string[] | string)[] } };
  whoAmI: { args: Nothing; result: { identities: { scheme: string; id: string }[] } };
  sync: { args: { path: string }; result: Nothing };
  addWatch: { args: { path: string; recursive: boolean }; result: Nothing };
  checkWatches: { args: { path: string; type: WatcherType }; result: Nothing };
  removeWatches: { args: { path: string; type: WatcherType }; result: Nothing };
  setWatches: { args: { since: Id } & WatchedPaths; result: Nothing };
  addAuth: { args: { scheme: string; credentials: string }; result: Nothing };
  /** It gives the whole new list as `members`, or only what changes. `listed` are the members that its reply names. */
  reconfig: { args: { members?: string; joining?: string; leaving?: string }; result: { listed?: NodeId[] } };
}

export type RequestName = keyof Requests;
export type Arguments<F extends RequestName> = Requests[F]['args'];
export type Answer<F extends RequestName> = Requests[F]['result'];

/** How a request ended. */
export type Outcome<F extends RequestName> =
  | {
      type: 'ok';
      value: Arguments<F> & Answer<F>;
      /** The zxid in the reply's header, where that is above zero. */
      zxid?: Id;
    }
  | {
      /** `fail` had no effect; `info` may take effect at any later time, or never. */
      type: 'fail' | 'info';
      value: Arguments<F>;
      /** ZooKeeper's name for the reply's code (`NoNode`), or `NotSent`, `ConnectionLoss` or `Timeout` for no reply. */
      error: string;
      /** The step that made a multi fail. */
      culprit?: number;
      zxid?: Id;
    };

/** Data longer than this is recorded as its start, its length and a hash, which keeps equality. */
export const LONGEST_RECORDED_DATA = 4096;

/** How long data was before the client abridged it. */
export function lengthOfRecorded(data: string): number {
  return Number(/…\((\d+) characters, hash \w+\)$/.exec(data)?.[1] ?? data.length);
}

export interface RequestContext {
  kind: 'request';
  /** The connection. It ends with its first unanswered request, so a process is never used after an `info`. */
  process: number;
  node: NodeId;
  /** Left out on the handshake of a new session until that is answered. */
  session?: Id;
  xid: number;
}

/** One request on the wire. A completion's `call` is the index of its invocation. */
export type RequestEvent<F extends RequestName = RequestName> = {
  [Name in F]: Stamp &
    RequestContext & { f: Name } & ({ type: 'invoke'; value: Arguments<Name> } | (Outcome<Name> & { call: number }));
}[F];

/** A request together with its outcome. */
export type Call<F extends RequestName = RequestName> = {
  [Name in F]: Span & Omit<RequestContext, 'kind'> & { f: Name } & Outcome<Name>;
}[F];

declare module '../../../history/event.js' {
  interface RequestKinds {
    zookeeper: { event: RequestEvent; call: Call };
  }
}
