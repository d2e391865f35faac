// Random requests on a tree so small that they keep running into each other.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { OPEN } from './wire-client.js';

export const LOGINS = ['ada:secret', 'bob:hunter'];
const digest = (login) => `${login.split(':')[0]}:${createHash('sha1').update(login).digest('base64')}`;
const mostly = (usual, weight, rare) => fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });

const path = mostly(
  fc.array(fc.constantFrom('a', 'b', 'é'), { minLength: 1, maxLength: 3 }).map((names) => `/${names.join('/')}`),
  15,
  fc.constantFrom('/', '/zookeeper', '/zookeeper/config', '/a/0000000001', 'a', '/a/', '/a/..', '/a/\u0001', '/a\0'),
);
const data = mostly(
  fc.uint8Array({ maxLength: 6 }).map((bytes) => Buffer.from(bytes)),
  10,
  fc.constant(null),
);
const version = mostly(fc.constant(-1), 2, fc.integer({ min: 0, max: 2 }));
const identity = fc.constantFrom(
  ['world', 'anyone'],
  ['world', 'anyone'],
  ['world', 'someone'],
  ['auth', ''],
  ...LOGINS.map((login) => ['digest', digest(login)]),
  ['digest', 'nocolon'],
  ['ip', '127.0.0.1'],
  ['ip', '127.0.0.0/8'],
  ['ip', '10.0.0.0/8'],
  ['ip', '127.0.0.1/33'],
  ['unknown', 'x'],
);
const entry = fc
  .tuple(fc.integer({ min: 0, max: 31 }), identity)
  .map(([perms, [scheme, id]]) => ({ perms, scheme, id }));
// One session can always clear up, or the tree would soon be frozen.
const janitor = { perms: 31, scheme: 'digest', id: digest(LOGINS[0]) };
const ownAcl = mostly(
  fc.array(entry, { maxLength: 3 }).map((entries) => [...entries, janitor]),
  20,
  fc.constant([]),
);
const acl = mostly(fc.constant(OPEN), 4, ownAcl);
const watch = fc.boolean();
const paths = fc.uniqueArray(path, { maxLength: 3 });
const op = (name, fields) => fc.record({ op: fc.constant(name), ...fields }, { noNullPrototype: true });

const flags = mostly(fc.constantFrom(0, 0, 1), 12, fc.constantFrom(2, 3));
const create = op('create', { path, data, acl, flags });
const otherCreates = fc.oneof(
  op('create2', { path, data, acl, flags }),
  op('createContainer', { path, data, acl, flags: fc.constant(4) }),
  op('createTtl', { path, data, acl, flags: fc.constant(5), ttlMs: fc.constantFrom(3_600_000, 3_600_000, 0) }),
);
const remove = op('delete', { path, version });
const setData = op('setData', { path, data, version });
const reads = ['getData', 'getChildren'].map((name) => op(name, { path, watch }));
const watchQuery = { path, type: fc.integer({ min: 1, max: 5 }) };

export const request = fc.oneof(
  create,
  create,
  otherCreates,
  remove,
  remove,
  remove,
  setData,
  op('setAcl', { path, acl, version }),
  op('multi', {
    steps: fc.array(fc.oneof(create, otherCreates, remove, setData, op('check', { path, version })), { maxLength: 3 }),
  }),
  op('multiRead', { steps: fc.array(fc.oneof(...reads), { maxLength: 3 }) }),
  ...reads,
  ...['exists', 'getChildren2'].map((name) => op(name, { path, watch })),
  fc.oneof(
    ...['getAcl', 'getAllChildrenNumber', 'sync'].map((name) => op(name, { path })),
    op('getEphemerals', { prefix: fc.constantFrom('/', '/a', '/b/', '') }),
    op('whoAmI', {}),
    op('create', { path, data, acl, flags: fc.constantFrom(5, 7, -1) }),
    op('createTtl', { path, data, acl, flags: fc.constantFrom(0, 6), ttlMs: fc.constant(3_600_000) }),
  ),
  fc.oneof(
    op('addWatch', { path: path.filter((each) => each[0] === '/'), mode: fc.constantFrom(0, 1) }),
    op('checkWatches', watchQuery),
    op('removeWatches', watchQuery),
  ),
);

export const watchLists = fc.record({ data: paths, exist: paths, child: paths, persistent: paths, recursive: paths });
