// Each breach beside its legal look-alike.
import { describe, expect, test } from 'vitest';
import { libraryProgressChecker } from '../../checkers/zookeeper/clients/progress.js';
import { librarySafetyChecker } from '../../checkers/zookeeper/clients/safety.js';
import { takeoverChecker } from '../../checkers/zookeeper/clients/takeover.js';

const SECOND = 1e9;

/** `notes` are `[seconds, name, value]`. */
function judge(checker, notes) {
  const sorted = notes.toSorted((a, b) => a[0] - b[0]);
  const events = sorted.map(([seconds, f, value], index) => ({ index, time: seconds * SECOND, f, value }));
  const { anomalies, doubts = [] } = checker.check({ notes: events, faults: [], calls: [], operations: [] });
  return [...anomalies.map(({ type }) => type), ...doubts.map(({ cause }) => `unknown: ${cause}`)].join();
}

function statuses(copy, from, to, fields = {}, every = 0.25) {
  return Array.from({ length: (to - from) / every }, (_, at) => {
    const asked = from + at * every;
    return [
      asked + 0.01,
      'contender',
      { copy, askedAt: asked * SECOND, session: `0x${copy}`, holds: [], wants: [], ...fields },
    ];
  });
}

const claim = (kind, path = '/lock') => [{ path, kind }];

describe('safety', () => {
  const holding = (copy, from, to, kind, more, every) =>
    statuses(copy, from, to, { holds: claim(kind), ...more }, every);
  const write = (seconds, token, version) => [seconds, 'fenced-write', { copy: 1, path: '/lock', token, version }];

  test.each([
    ['two leaders', [holding(1, 0, 9, 'leader'), holding(2, 5, 9, 'leader')], 'two-holders'],
    ['an old leader that soon learns', [holding(1, 0, 6.5, 'leader'), holding(2, 5, 9, 'leader')], ''],
    ['one that is cut off', [holding(1, 0, 9, 'leader', { session: undefined }), holding(2, 5, 9, 'leader')], ''],
    [
      'one that was paused',
      [holding(1, 0, 4, 'leader'), holding(1, 9, 9.5, 'leader'), holding(2, 5, 12, 'leader')],
      '',
    ],
    ['leaders of two elections', [holding(1, 0, 9, 'leader'), statuses(2, 0, 9, { holds: claim('leader', '/b') })], ''],
    ['a reader and a writer', [holding(1, 0, 9, 'read'), holding(2, 0, 9, 'write')], 'two-holders'],
    ['two readers', [holding(1, 0, 9, 'read'), holding(2, 0, 9, 'read')], ''],
    ['an earlier holder that writes later', [[write(1, '0x10', 1), write(2, '0xf', 2)]], 'earlier-holder-wrote'],
    ['one whose reply is only late', [[write(1, '0x10', 2), write(2, '0xf', 1)]], ''],
    ['an expiry of no session', [statuses(1, 0, 1, { phantomExpiries: 1 })], 'phantom-expiry'],
  ])('%s', (_, notes, expected) => expect(judge(librarySafetyChecker, notes.flat())).toBe(expected));
});

describe('progress', () => {
  const tree = { size: 1, sha256: 'a' };
  /** Two contenders settle for `seconds`, and then resign for as long. */
  function settled(one, { seconds = 12, znodes = [], more = [], successes = {}, afterwards = {} } = {}) {
    return judge(libraryProgressChecker, [
      ...[1, 2].map((copy) => [0, 'program', { state: 'started', copy }]),
      [1, 'contest', { stage: 'settle', sessionMs: 4000, successes }],
      ...[1, 1 + seconds].map((at) => [at, 'cached-tree', tree]),
      ...statuses(1, 1, 1 + seconds, { cache: tree, ...one }),
      [1 + seconds, 'contest', { stage: 'resign' }],
      ...statuses(1, 1 + seconds, 1 + 2 * seconds, afterwards),
      ...statuses(2, 1, 1 + 2 * seconds, { cache: tree }),
      ...[1, 2].map((times) => [1 + times * seconds, 'lock-znodes', { znodes }]),
      ...more,
    ]);
  }
  const candidate = { wants: claim('leader') };
  const ownedBy = (owner) => ({ znodes: [{ path: '/lock/n1', owner }] });

  test.each([
    ['a leader', { ...candidate, holds: claim('leader') }, {}, /^$/],
    ['no leader', candidate, {}, /^no-leader$/],
    ['no leader yet', candidate, { seconds: 5 }, /^unknown: .*too little/],
    ['no leader on a starved machine', candidate, { more: [[9, 'stall', { ms: 5000 }]] }, /^unknown: .*stalled/],
    [
      'no leader with no ensemble',
      candidate,
      { more: [[0, 'recovery', { serving: false }]] },
      /^unknown: .*did not recover/,
    ],
    ['a waiter', { wants: claim('read') }, {}, /^stuck-waiter$/],
    ['a cache that differs', { cache: { size: 1, sha256: 'b' } }, {}, /^stale-cache$/],
    [
      'a tree that moved',
      { cache: { size: 1, sha256: 'b' } },
      { more: [[2, 'cached-tree', { sha256: 'b' }]] },
      /^unknown/,
    ],
    ['a cache that never started', { cache: undefined }, {}, /^unknown: .*had not started/],
    ['a client that stays away', { session: undefined }, { seconds: 22 }, /^never-reconnected$/],
    ['one that may yet come', { session: undefined }, {}, /^unknown: .*too little/],
    ['a znode that is left', {}, ownedBy('0x1'), /^littered-lock$/],
    ['one whose owner holds the lock', {}, { ...ownedBy('0x1'), afterwards: { holds: claim('mutex') } }, /^$/],
    ['one of a session that is not in use', {}, ownedBy('0x7'), /^$/],
    ['a lock that was never had', {}, { successes: { 'acquire /lock': 0 } }, /^unknown: .*never succeeded/],
    [
      'a contender that ended',
      {},
      { more: [[2, 'program', { state: 'exited', copy: 1, exit: 1 }]] },
      /^unknown: Copy 1/,
    ],
  ])('%s', (_, one, options, expected) => expect(settled(one, options)).toMatch(expected));
});

describe('whether a lock was tested', () => {
  const note = (seconds, session, state, more) => [seconds, 'program-session', { session, copy: 1, state, ...more }];
  const holder = [note(1, '0x1', 'connected'), note(2, '0x1', 'made-ephemeral')];
  const lost = (owned = ['/lock/n1']) => note(9, '0x1', 'lost', { owned, heardAt: 5 * SECOND });
  const other = (openedAt, copy = 1) => [
    note(openedAt, '0x2', 'connected', { copy }),
    note(10, '0x2', 'worked', { copy }),
  ];

  test.each([
    ['a rival took over', [...holder, lost(), ...other(1)], /^$/],
    ['another copy did, with a new session', [...holder, lost(), ...other(7, 2)], /^$/],
    ['only its own successor worked', [...holder, lost(), ...other(7)], /no other was there/],
    ['the rival did no work', [...holder, lost(), other(1)[0]], /no other was there/],
    ['the lost session owned nothing', [...holder, lost([]), ...other(1)], /no session .* was lost/],
    ['nothing was lost', holder, /has not tested a lock/],
    ['the program has no ephemeral znode', [holder[0]], /^$/],
  ])('%s', (_, notes, expected) => expect(judge(takeoverChecker, notes)).toMatch(expected));
});
