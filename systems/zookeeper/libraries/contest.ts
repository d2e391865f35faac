import { hash } from 'node:crypto';
import type { Run } from '../../../harness/run.js';
import type { Notes } from '../../../history/notes.js';
import type { Client } from '../client/client.js';
import type { ZooKeeperRun } from '../client/clients.js';
import type { Listing } from '../history/library-notes.js';
import { walkTree } from '../walk.js';
import type { Contender } from './contender.js';

/** Checkers of the servers know only their own root, so all that our client does under this one is unrecorded. */
const CONTEST_ROOT = '/zooquake-client';
export const UNRECORDED = { unrecorded: true };

/** From the root of the contest. */
export const PLACES = { election: '/election', mutex: '/mutex', readWrite: '/read-write', cache: '/cache' };
/** The same, as contenders must be told them. */
export const PATHS = Object.fromEntries(
  Object.entries(PLACES).map(([name, place]) => [name, CONTEST_ROOT + place]),
) as typeof PLACES;

/** The znode that the holder of an election or a mutex writes to. */
export const guardedBy = (path: string): string => `${path}-guarded`;

/** The contenders of a run. */
export interface Contest {
  readonly sessionMs: number;
  /** The latest life of each. */
  readonly contenders: readonly Contender[];
  /** Starts one more. */
  join(): Promise<Contender>;
}

declare module '../../../harness/package.js' {
  interface Package<R> {
    /** Set by the package that runs a client library. */
    readonly contest?: Contest;
  }
}

export function contestOf({ packages }: Run): Contest | undefined {
  return packages.find(({ contest }) => contest)?.contest;
}

const IN_FLIGHT = 500;
const SESSION_TICKS = 100;

/** Our own client in the contest's part of the tree. */
export class Referee {
  readonly client: Client;

  constructor(private readonly run: ZooKeeperRun) {
    this.client = run.clients.make('referee', { root: CONTEST_ROOT });
  }

  connect(): Promise<boolean> {
    return this.client.ensureConnected({ timeoutMs: SESSION_TICKS * this.run.cluster.timing.tickMs });
  }

  /** Makes the znodes that the libraries do not. Gives whether they are all there. */
  async prepare(): Promise<boolean> {
    for (const path of ['/', PLACES.cache, guardedBy(PLACES.election), guardedBy(PLACES.mutex)]) {
      if (!(await this.create(path))) return false;
    }
    return true;
  }

  async create(path: string, data = ''): Promise<boolean> {
    if (!(await this.connect())) return false;
    const outcome = await this.client.send('create', { path, data, mode: 'persistent' }, UNRECORDED);
    return outcome.type === 'ok' || outcome.error === 'NodeExists';
  }

  async readCachedTree(): Promise<Listing | undefined> {
    const children = await this.readChildren([PLACES.cache]);
    const lines = children?.map(({ path, data }) => `${path.slice(PLACES.cache.length + 1)}=${data}\n`);
    return lines && { size: lines.length, sha256: hash('sha256', lines.join('')) };
  }

  async readLockZnodes(): Promise<Notes['lock-znodes']['znodes'] | undefined> {
    const children = await this.readChildren([PLACES.election, PLACES.mutex, PLACES.readWrite]);
    return children?.map(({ path, owner }) => ({ path: CONTEST_ROOT + path, owner }));
  }

  /** Up to date, and in order of path. Undefined if a read failed. */
  private async readChildren(parents: string[]) {
    const { client } = this;
    if (!(await this.connect())) return undefined;
    const barrier = await client.send('multi', { steps: [{ f: 'check', path: '/', version: -1 }] }, UNRECORDED);
    let isWhole = barrier.type === 'ok';
    const children: { path: string; data: string; owner: Notes['lock-znodes']['znodes'][number]['owner'] }[] = [];
    await walkTree(parents, IN_FLIGHT, async (path) => {
      if (!isWhole) return [];
      const outcome = parents.includes(path)
        ? await client.send('getChildren', { path }, UNRECORDED)
        : await client.send('getData', { path }, UNRECORDED);
      if (outcome.type !== 'ok') isWhole &&= outcome.error === 'NoNode';
      else if ('children' in outcome.value) return outcome.value.children;
      else children.push({ path, data: outcome.value.data, owner: outcome.value.stat.ephemeralOwner });
      return [];
    });
    return isWhole ? children.sort((a, b) => (a.path < b.path ? -1 : 1)) : undefined;
  }
}
