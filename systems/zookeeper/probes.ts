// Finds out what an ensemble does, where its settings are unknown or could switch off what checkers assume.

import type { NodeId } from '../../history/ids.js';
import type { Capability } from '../../history/notes.js';
import { PERMISSIONS } from '../../protocol/codes.js';
import type { Client } from './client/client.js';
import type { ZooKeeperRun } from './client/clients.js';
import type { CallName } from './client/dialect.js';
import { breaksOff } from './client/outcomes.js';
import type { Login } from './history/notes.js';
import type { Acl, Arguments, Outcome } from './history/requests.js';

/** Beside the clients' root, so that no checker sees these znodes. */
const ROOT = '/zooquake-probe';
const TRIES = 3;

type Ask = <F extends CallName>(f: F, args: Arguments<F>) => Promise<Outcome<F>>;
/** Undefined if the answers do not tell. `path` is free for it to use. */
type Probe = (ask: Ask, path: string, login: Login) => Promise<boolean | undefined>;

const node = (path: string): Arguments<'create'> => ({ path, data: '', mode: 'persistent' });
const userOf = (identity: string): string | undefined => identity.split(':', 1)[0];

const takesPersistentWatch: Probe = async (ask, path) => {
  const outcome = await ask('addWatch', { path: `${path}/none`, recursive: false });
  return breaksOff(outcome) ? undefined : outcome.type === 'ok';
};

const PROBES: Partial<Record<Capability, Probe>> = {
  // A server that lets only one of the two through has a bug, and no setting.
  async acls(ask, path) {
    const acl = [{ perms: PERMISSIONS.admin, scheme: 'world', id: 'anyone' }];
    if ((await ask('create', { ...node(path), acl })).type !== 'ok') return undefined;
    const outcomes = [await ask('getData', { path }), await ask('setData', { path, data: '', version: -1 })];
    return outcomes.some(breaksOff) ? undefined : outcomes.some(({ type }) => type !== 'ok');
  },
  async 'digest-logins'(ask, path, login) {
    const added = await ask('addAuth', { scheme: 'digest', credentials: login.credentials });
    if (added.type !== 'ok') return added.error === 'AuthFailed' ? false : undefined;
    // The server puts the session's own ids in the place of this entry.
    await ask('create', { ...node(path), acl: [{ perms: PERMISSIONS.all, scheme: 'auth', id: '' }] });
    const stored = await ask('getAcl', { path });
    // On a secured ensemble the session also has the logins that the proxy gave it.
    const isOurs = ({ scheme, id }: Acl): boolean => scheme === 'digest' && userOf(id) === userOf(login.credentials);
    const id = stored.type === 'ok' && stored.value.acl.find(isOurs)?.id;
    if (id) login.id = id;
    return id ? true : undefined;
  },
  'persistent-watches': takesPersistentWatch,
  'watch-modes': takesPersistentWatch,
  async 'ttl-nodes'(ask, path) {
    const outcome = await ask('create', { ...node(path), mode: 'ttl', ttlMs: 1 });
    return outcome.type === 'ok' || (outcome.error === 'Unimplemented' ? false : undefined);
  },
};

function askerOf(client: Client): Ask {
  return (f, args) => client.send(f, args, { unrecorded: true });
}

/** Takes from the run's capabilities those that some node lacks. One that cannot be probed is still assumed. */
export async function probeCapabilities(
  run: ZooKeeperRun,
  nodes: readonly NodeId[],
  doubted: Capability[],
): Promise<void> {
  const { login } = run.clients;
  const inDoubt = [...new Set(doubted)].filter((capability) => run.capabilities.includes(capability));
  if (inDoubt.length === 0) return;
  const lacks = new Set<Capability>();
  let serial = 0;
  const probeOn = async (server: number, capability: Capability): Promise<void> => {
    const client = run.clients.make('probe', { root: ROOT });
    for (let tries = 0, holds: boolean | undefined; tries < TRIES && holds === undefined; tries++) {
      if ((await client.connect(server)).type !== 'ok') continue;
      const ask = askerOf(client);
      await ask('create', node('/'));
      holds = await PROBES[capability]?.(ask, `/${serial++}`, login);
      if (holds === false) lacks.add(capability);
      await client.close();
    }
  };
  await Promise.all(nodes.flatMap((server) => inDoubt.map((capability) => probeOn(server, capability))));
  run.capabilities = run.capabilities.filter((capability) => !lacks.has(capability));
  run.recorder.note('probed', { lacks: [...lacks].sort(), login });
}
