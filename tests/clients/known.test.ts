// Each bug of a library is named by its cause, and a finding with the same symptom and another cause is not.
import { expect, test } from 'vitest';
import { clientScenarios } from '../../scenarios/clients/index.js';

const SECOND = 1e9;
const LOCK = '/lock';
const status = (fields) => ['contender', { copy: 1, session: '0x2', holds: [], wants: [], ...fields }];
const session = (id, state, more) => ['program-session', { copy: 1, session: id, state, node: 1, ...more }];
const made = (id) => session(id, 'made-ephemeral', { parent: LOCK });
const lost = session('0x1', 'lost', { owned: [`${LOCK}/latch-0000000001`] });
const holding = (kind, more) => status({ holds: [{ path: LOCK, kind }], ...more });
const downgrade = (copy) => ['downgrade', { copy, path: LOCK }];
const started = ['program', { state: 'started', copy: 1 }];
const moved = (node) => ['rule', { description: `n${node} moves to 10.77.${node}.2` }];
const cached = (size, actual) => [['cached-tree', { size: actual }], status({ cache: { size } })];
const settled = (sessionMs) => ['contest', { stage: 'settle', sessionMs }];
const queue = (...names) => [
  [
    'lock-znodes',
    { znodes: names.map((name, at) => ({ path: `${LOCK}/${name}000000000${at}`, owner: `0x${at + 2}` })) },
  ],
  status({ wants: [{ path: LOCK, kind: 'read' }] }),
];

/** The ids that fit a finding whose proof is the last status among these notes, which are a second apart. */
function namesOf(kind, notes, log = '') {
  const [type, cause] = kind.split('/');
  const all = [['start', { nodes: [1, 2] }], ['members', { voters: [1, 2], observers: [] }], ...notes];
  const events = all.map(([f, value], index) => ({
    index,
    time: index * SECOND,
    f,
    value: { askedAt: index * SECOND, ...value },
  }));
  const finding = { type, cause, paths: [LOCK], events: [all.findLastIndex(([f]) => f === 'contender')] };
  const trace = { history: { notes: events, faults: [], calls: [] }, logOf: () => log };
  return clientScenarios.filter((bug) => bug.explains(finding, trace)).map(({ id }) => id);
}

const reopened = session('0x2', 'connected');
const refused = session('0x2', 'found-no-parent', { parent: LOCK });

test.each(
  [
    [
      'CURATOR-696',
      'two-holders/leader',
      [made('0x1'), reopened, status()],
      [made('0x1'), lost, reopened, status()],
      [made('0x1'), reopened, lost, made('0x2'), status()],
    ],
    ['CURATOR-724', 'no-leader', [refused, status()], [reopened, status()], [refused, made('0x2'), status()]],
    [
      'CURATOR-621',
      'two-holders/lock',
      // No status saw the write lock, and one was not connected.
      [status(), downgrade(1), status({ session: undefined }), holding('read')],
      [holding('write'), holding('read')],
      [downgrade(2), holding('read')],
      [downgrade(1), status(), holding('read')],
      [downgrade(1), holding('read', { session: '0x1' }), holding('read')],
    ],
    ['CURATOR-690', 'stale-cache', cached(65_534, 66_000), cached(9, 10), cached(66_000, 66_000)],
    ['KAZOO-649', 'stuck-waiter', queue('__rlock__', '__lock__'), queue('__lock__', '__rlock__'), queue('__rlock__')],
    [
      'ZOOKEEPER-2184',
      'never-reconnected',
      [started, moved(1), moved(2), status()],
      [moved(1), started, moved(2), status()],
    ],
    ['ZOOKEEPER-4921', 'phantom-expiry', [started, status(), settled(500)], [started, status(), settled(4000)]],
  ].map(([id, kind, caused, ...others]) => ({ id, kind, caused, others })),
)('$id', ({ id, kind, caused, others }) => {
  expect(namesOf(kind, caused)).toEqual([id]);
  expect(others.flatMap((notes) => namesOf(kind, notes))).toEqual([]);
});

test('ZOOKEEPER-706', () => {
  const names = (notes, log) => namesOf('never-reconnected', notes, log);
  expect(names([status(), reopened], 'Len error')).toEqual(['ZOOKEEPER-706']);
  expect([...names([status(), reopened]), ...names([reopened, status()], 'Len error')]).toEqual([]);
});
