import { Ensemble, MODERN } from './ensemble.js';
import { digestAcl } from './store.js';

const PATHS = ['/a', '/b', '/a/x', '/a/y', '/b/x', '/a/x/z'];
const MODES = ['persistent', 'persistent', 'ephemeral', 'ephemeral', 'container'];
const OPEN = { perms: 31, scheme: 'world', id: 'anyone' };
const ACLS = [
  [OPEN],
  [{ ...OPEN, perms: 1 + 16 }, digestAcl('ann:secret')],
  [{ ...OPEN, perms: 16 }, digestAcl('ann:secret')],
];

export function randomOf(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return { chance: (share) => next() < share, pick: (items) => items[Math.floor(next() * items.length)] };
}

/**
 * Plays a run of random requests on a small contended tree against a correct ensemble. `faults` is the share of steps
 * that lose a connection, commit a stray write, expire a session or change the leader.
 */
export function playRandomRun(
  emit,
  {
    seed,
    requests,
    faults,
    capabilities = MODERN,
    acls = true,
    modes = MODES,
    uniqueData = true,
    subtrees = ['/t'],
    tickMs = undefined,
    quietPoints = 0,
  },
) {
  const { chance, pick } = randomOf(seed);
  const ensemble = new Ensemble(emit, capabilities, undefined, tickMs);
  const { leader, replicas } = ensemble;
  const has = (capability) => capabilities.includes(capability);
  let sent = 0;
  const data = () => (uniqueData ? `v${sent}-${pick([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])}` : pick(['p', 'q']));
  const anyPath = () => pick(subtrees) + pick(PATHS);
  const livePath = (path = anyPath()) => {
    const children = [...(leader.nodes.get(path)?.children ?? [])];
    return children.length > 0 && chance(0.4) ? `${path}/${pick(children)}` : path;
  };
  const versionOf = (path, field) =>
    chance(0.5) ? -1 : Math.max(0, (leader.nodes.get(path)?.stat[field] ?? 0) - pick([0, 0, 0, 1]));
  const steps = {
    create: () =>
      chance(0.15)
        ? {
            path: `${anyPath()}/${pick(['s-', ''])}`,
            data: data(),
            mode: pick(['ephemeral-sequential', 'ephemeral-sequential', 'persistent-sequential']),
          }
        : { path: anyPath(), data: data(), mode: pick(modes), acl: acls && chance(0.1) ? pick(ACLS) : undefined },
    delete: (path = livePath()) => ({ path, version: versionOf(path, 'version') }),
    setData: (path = livePath()) => ({ path, data: data(), version: versionOf(path, 'version') }),
    check: (path = livePath()) => ({ path, version: versionOf(path, 'version') }),
  };
  const step = (f = pick(Object.keys(steps))) => ({ f, ...steps[f]() });
  const read = () => ({ path: livePath(), watch: chance(0.3) });
  const makers = {
    ...steps,
    exists: read,
    getData: read,
    getChildren: read,
    getAcl: () => ({ path: livePath() }),
    setAcl: (path = livePath()) => ({ path, acl: pick(ACLS), version: versionOf(path, 'aversion') }),
    multi: () => ({ steps: Array.from({ length: pick([1, 2, 2, 3]) }, () => step()) }),
    multiRead: () => ({ paths: [livePath(), livePath()] }),
    addWatch: () => ({ path: anyPath(), recursive: chance(0.5) }),
  };
  const kinds = [
    'create',
    'create',
    'delete',
    'delete',
    'setData',
    'setData',
    'exists',
    'getData',
    'getData',
    'getChildren',
  ];
  if (acls) kinds.push('getAcl', 'setAcl');
  if (has('multi')) kinds.push('multi', 'multi');
  if (has('multi-read')) kinds.push('multiRead');

  const setup = ensemble.client('setup');
  ensemble.connect(setup, 1);
  for (const path of ['/', ...subtrees]) {
    ensemble.send(setup, 'create', { path, data: '', mode: 'persistent' });
    ensemble.serve(setup);
    ensemble.catchUp(setup.replica);
  }
  ensemble.drop(setup);

  const fresh = (name) => ({ ...ensemble.client(name, 200), logins: acls && chance(0.5) ? ['ann:secret'] : [] });
  const clients = ['a', 'b', 'c', 'd', 'e'].map(fresh);
  let abandoned = [setup];
  const isOverdue = (client) =>
    leader.sessions.has(client.session) && ensemble.nowMs > client.renewedAtMs + client.timeoutMs;
  const expire = ({ session }) => ensemble.commit({ f: 'close', session });
  const strikes = [
    (client) => ensemble.drop(client),
    (client) => ensemble.drop(client),
    (client) => ensemble.drop(client),
    () => ensemble.strays.length > 0 && ensemble.commitStray(ensemble.strays.splice(pick([0, -1]), 1)[0]),
    () => ensemble.strays.length > 0 && ensemble.commitStray(ensemble.strays.pop()),
    (client) => isOverdue(client) && expire(client),
    () => chance(0.1) && ensemble.elect(),
    (_, path = anyPath()) => {
      const node = leader.nodes.get(path);
      if (node?.mode === 'container' && node.children.size === 0) ensemble.commit({ f: 'reap', args: { path } });
    },
  ];

  while (sent < requests) {
    const client = pick(clients);
    const replace = () => clients.splice(clients.indexOf(client), 1, fresh(client.name));
    if (chance(faults)) pick(strikes)(client);
    else if (chance(0.5)) {
      ensemble.serve(client);
      ensemble.advance(pick(replicas));
      ensemble.advance(pick(replicas));
    } else if (!client.replica) {
      const isAbandoned = client.session && chance(0.3);
      if (!isAbandoned) ensemble.connect(client, pick([1, 2, 3]));
      if (isAbandoned) abandoned.push(client);
      if (!client.replica) replace();
    } else if (client.queue.length < pick([1, 1, 3]) && client.queue.at(-1)?.f !== 'close') {
      sent++;
      const f = has('persistent-watches') && chance(0.005) ? 'addWatch' : pick(kinds);
      if (chance(0.01)) ensemble.send(client, 'close', {});
      else if (chance(0.05)) ensemble.barrier(client);
      else ensemble.send(client, f, makers[f]());
    }
    if (quietPoints > 0 && chance(quietPoints)) ensemble.readReplicas('quiet');
    abandoned = abandoned.filter(({ session }) => leader.sessions.has(session));
    abandoned.filter(isOverdue).forEach(expire);
  }

  while (clients.some(({ queue }) => queue.length > 0)) {
    for (const client of clients) ensemble.serve(client);
    for (const replica of replicas) ensemble.catchUp(replica);
  }
  ensemble.note('phase', { name: 'heal' });
  ensemble.readReplicas('quiet');
  for (const client of clients) ensemble.drop(client);
  ensemble.nowMs += 1000;
  for (const session of [...leader.sessions.keys()]) expire({ session });
  ensemble.readReplicas('final');
  ensemble.note('end', {});
}
