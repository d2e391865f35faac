import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import { PERMISSIONS } from '../protocol/codes.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { ensureNode, removeTree } from '../systems/zookeeper/client/recipes.js';
import type { Acl, MultiStep, Outcome, RequestName } from '../systems/zookeeper/history/requests.js';
import { deal, type OperationOf } from './support/deck.js';
import { Rounds, roundOf } from './support/rounds.js';

const NAMES = ['a', 'b', 'a/a', 'a/b', 'b/a'];
const { read: READ, admin: ADMIN, all: ALL } = PERMISSIONS;
/** An entry for a user who never logs in makes each ACL unique, and so a new row of the server's table of ACLs. */
function aclOf({ capabilities }: WorkerContext, { login }: Client, worldPerms: number, value: string): Acl[] {
  const world = { perms: worldPerms, scheme: 'world', id: 'anyone' };
  if (!capabilities.includes('digest-logins')) return [world];
  return [
    world,
    { perms: ALL, scheme: 'digest', id: login.id },
    { perms: READ, scheme: 'digest', id: `${value}:none` },
  ];
}

const draw = (context: GeneratorContext): { round: number; name: string; version: number; variant: number } => ({
  round: roundOf(context),
  name: context.random.pick(NAMES),
  version: context.random.pick([-1, -1, 0, 1, 2]),
  variant: context.random.integer(0, 5),
});

export const treeKinds = {
  create: { weight: 2, draw },
  set: { weight: 2, draw },
  delete: { weight: 2, draw },
  read: { weight: 2, draw },
  list: { weight: 2, draw },
  'set-acl': { weight: 2, draw },
  'sync-and-read': { weight: 2, draw },
  pipeline: { weight: 2, draw },
  multi: { weight: 2, draw, needs: 'multi' },
  'as-stranger': { weight: 2, draw },
  'as-owner': { weight: 2, draw, needs: 'digest-logins' },
} as const;

export type TreeOperation = OperationOf<typeof treeKinds>;

class TreeWorker implements Worker<TreeOperation> {
  private readonly client: Client;
  private readonly rounds: Rounds;

  constructor(private readonly context: WorkerContext) {
    this.client = context.newClient();
    this.rounds = new Rounds(this.client, '/tree', async (folder) => {
      const guarded = { path: `${folder}/guarded`, data: '', acl: aclOf(context, this.client, READ | ADMIN, 'first') };
      const outcome = await this.client.send('create', { ...guarded, mode: 'persistent' });
      return outcome.type === 'ok' || outcome.error === 'NodeExists';
    });
  }

  /** The first try takes the tree as it finds it. A refusal is evidence too; the second try removes its cause. */
  async perform(operation: TreeOperation): Promise<boolean> {
    const { client } = this;
    const folder = await this.rounds.enter(operation.round);
    if (!folder) return false;
    const first = await this.send(folder, operation);
    if (first.type !== 'fail' || client.node === undefined) return first.type === 'ok';
    const { f, name, value } = operation;
    if (first.error === 'NoNode') {
      if (name.includes('/')) await ensureNode(client, `${folder}/${name.split('/')[0]}`, `${value}-parent`);
      if (f !== 'create') await ensureNode(client, `${folder}/${name}`, `${value}-missing`);
    } else if (first.error === 'NodeExists') await removeTree(client, `${folder}/${name}`);
    else if (first.error === 'NotEmpty') return removeTree(client, `${folder}/${name}`);
    return (await this.send(folder, { ...operation, value: `${value}-again`, version: -1 })).type === 'ok';
  }

  private async send(
    folder: string,
    { f, name, version, variant, value }: TreeOperation,
  ): Promise<Outcome<RequestName>> {
    const { client, context } = this;
    const choose = <T>(...choices: T[]): T => choices[variant % choices.length] as T;
    const [path, guarded] = [`${folder}/${name}`, `${folder}/guarded`];
    switch (f) {
      case 'create':
        return client.send('create', {
          path,
          data: value,
          mode: 'persistent',
          acl: aclOf(context, client, ALL, value),
        });
      case 'set':
        return client.setData(path, value, version);
      case 'delete':
        return client.delete(path, version);
      case 'read':
        if (choose(true, false)) await client.barrier();
        return client.send(choose<'getData' | 'exists' | 'getAcl'>('getData', 'exists', 'getAcl'), { path });
      case 'list':
        return client.getChildren(choose(folder, path));
      case 'set-acl':
        return client.send('setAcl', { path, acl: aclOf(context, client, ALL, value), version });
      case 'sync-and-read':
        await client.send('sync', { path });
        return client.getData(path);
      case 'pipeline':
        void client.setData(path, `${value}-first`, version);
        void client.getData(path);
        void client.setData(path, `${value}-second`);
        return client.getData(path);
      case 'multi':
        return client.send('multi', { steps: stepsOn(path, version, value) });
      case 'as-stranger':
        await client.setData(guarded, value);
        await client.getData(guarded);
        // Only the right to read changes: ZooKeeper can let a write pass by the old ACL (ZOOQUAKE-3).
        return client.send('setAcl', {
          path: guarded,
          acl: aclOf(context, client, choose(ADMIN, READ | ADMIN), value),
          version,
        });
      case 'as-owner': {
        await client.send('addAuth', { scheme: 'digest', credentials: client.login.credentials });
        const [, written] = await Promise.all([client.getData(guarded), client.setData(guarded, value)]);
        // There is no other way to log out.
        await client.close();
        return written;
      }
    }
  }
}

/** Steps that see each other's effects, with a condition late enough that a refusal has something to undo. */
function stepsOn(path: string, version: number, value: string): MultiStep[] {
  const passing = `${path}-${value}`;
  return [
    { f: 'create', path: passing, data: `${value}-made`, mode: 'persistent' },
    { f: 'setData', path: passing, data: `${value}-changed`, version: -1 },
    // Not 0, which node-zookeeper-client would send as "any version".
    { f: 'setData', path, data: value, version: version || 1 },
    { f: 'delete', path: passing, version: 1 },
  ];
}

export const tree: Workload<TreeOperation> = {
  name: 'tree',
  summary: 'creates, sets, deletes, lists and ACLs on a small contended tree follow from one order of writes',
  setUp: (client) => client.ensurePath('/tree'),
  generator: deal(treeKinds),
  worker: (context) => new TreeWorker(context),
};
