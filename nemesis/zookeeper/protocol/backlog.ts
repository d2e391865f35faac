import type { Random } from '../../../harness/random.js';
import type { NodeId } from '../../../history/ids.js';
import { PERMISSIONS } from '../../../protocol/codes.js';
import type { Client } from '../../../systems/zookeeper/client/client.js';
import type { ZooKeeperRun } from '../../../systems/zookeeper/client/clients.js';
import { removeTree } from '../../../systems/zookeeper/client/recipes.js';
import { type Acl, type MultiStep, OPEN_ACL } from '../../../systems/zookeeper/history/requests.js';

const PREFIX = 'backlog-';
/** A catch-up is most likely to drop a transaction at either end, so those there leave a znode each. */
const AT_EACH_END = 7;
const IN_BETWEEN_EVERY = 100;
/** Some in between make a znode and delete it in one multi, so that the log grows and the tree does not. */
const PASSING = { every: 5, mostBytes: 20_000 };
const EPHEMERALS = 3;

export const CHANGES = ['create', 'delete', 'create-again', 'set-data', 'set-acl', 'close'] as const;
export type Change = (typeof CHANGES)[number];

/** The writes of an episode's own, which set how far behind a node is and how large a snapshot. */
export class Backlog {
  private readonly client: Client;
  /** Owns the ephemeral nodes. */
  private readonly owner: Client;
  private serial = 0;
  private folder?: string;
  private made: string[] = [];

  constructor(
    private readonly run: ZooKeeperRun,
    private readonly random: Random,
    patienceMs: number,
  ) {
    this.client = run.clients.make('nemesis');
    this.owner = run.clients.make('nemesis');
    this.client.patienceMs = patienceMs;
  }

  async connect(node: NodeId): Promise<boolean> {
    const { client } = this;
    if (!(await moveTo(client, node))) return false;
    // The name decides where in a snapshot the folder comes, and differs from one episode to the next.
    const folder = `/${PREFIX}${client.session?.id.slice(-4)}`;
    if (this.folder !== folder && (await client.create(folder)).type !== 'info') {
      this.folder = folder;
      this.made = [];
    }
    return this.folder === folder && client.node !== undefined;
  }

  /** Sends them all at once. Gives whether all were answered. Most leave no znode, so that the tree stays small. */
  async write(count: number, bytes = 0): Promise<boolean> {
    const { client, folder = '' } = this;
    const hasMulti = this.run.capabilities.includes('multi');
    const writes = Array.from({ length: count }, async (_, at) => {
      const leavesZnode = Math.min(at, count - 1 - at) < AT_EACH_END || at % IN_BETWEEN_EVERY === 0;
      const passes = at % PASSING.every === 0 && bytes > 0 && bytes <= PASSING.mostBytes && hasMulti;
      if (!leavesZnode && !passes) return (await client.barrier()) !== undefined;
      const name = `${this.serial++}`;
      const create = { path: `${folder}/${name}`, data: name.padEnd(bytes, '.'), mode: 'persistent' } as const;
      if (leavesZnode) this.made.push(create.path);
      const steps: MultiStep[] = [
        { f: 'create', ...create },
        { f: 'delete', path: create.path, version: -1 },
      ];
      return (await (leavesZnode ? client.send('create', create) : client.send('multi', { steps }))).type === 'ok';
    });
    return (await Promise.all(writes)).every(Boolean);
  }

  /** Sends transactions that change nothing, and does not wait for them. */
  idle(count: number): void {
    if (this.client.node !== undefined) for (let sent = 0; sent < count; sent++) void this.client.barrier();
  }

  /** Gives the znodes something to lose: ephemeral children, of a session that `change` can close. */
  async addEphemerals(): Promise<void> {
    const { client, owner, folder } = this;
    if (client.node === undefined || !(await moveTo(owner, client.node))) return;
    const parents = [folder, ...this.random.shuffled(this.made)].slice(0, EPHEMERALS);
    await Promise.all(parents.map((parent) => owner.create(`${parent}/e${this.serial++}`, '', 'ephemeral')));
  }

  /** Changes what it has written, one transaction after another, for as long as it is connected. */
  async change(changes: readonly Change[]): Promise<void> {
    const { client, owner } = this;
    for (const change of changes) {
      if (client.node === undefined || this.made.length === 0) return;
      const path = this.random.pick(this.made);
      const data = `${this.serial++}`;
      if (change === 'close' && owner.node !== undefined) await owner.close();
      else if (change === 'set-data') await client.setData(path, data);
      else if (change === 'set-acl') await client.send('setAcl', { path, acl: this.newAcl(), version: -1 });
      else if (change === 'create') await this.create(`${path}/${data}`, data);
      else if (change === 'delete') await client.delete(path);
      else if (change === 'create-again') await Promise.all([client.delete(path), this.create(path, data)]);
    }
  }

  /** Removes what it wrote, and what earlier episodes could not. */
  async remove(): Promise<void> {
    const { client, owner } = this;
    if (owner.session && (await owner.ensureConnected())) await owner.close();
    if (this.folder !== undefined && (await client.ensureConnected())) {
      const listing = await client.getChildren('/');
      for (const name of listing.type === 'ok' ? listing.value.children : []) {
        if (name.startsWith(PREFIX)) await removeTree(client, `/${name}`);
      }
    }
    if (client.node !== undefined) await client.close();
    for (const each of [client, owner]) each.abandon();
  }

  private create(path: string, data: string): Promise<unknown> {
    return this.client.send('create', { path, data, mode: 'persistent', acl: this.newAcl() });
  }

  /** A user who never logs in makes it a new row of the server's table of ACLs. */
  private newAcl(): Acl[] {
    const reader = { perms: PERMISSIONS.read, scheme: 'digest', id: `${this.folder?.slice(1)}-${this.serial++}:none` };
    return this.run.capabilities.includes('digest-logins') ? [...OPEN_ACL, reader] : OPEN_ACL;
  }
}

async function moveTo(client: Client, node: NodeId): Promise<boolean> {
  if (client.node === node) return true;
  if (client.session) await client.resume(node);
  if (!client.session) await client.connect(node);
  return client.node !== undefined;
}
