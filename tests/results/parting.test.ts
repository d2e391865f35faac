import { expect, it } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { findParting } from '../../results/report/parting.js';
import { scratchFolder } from '../support/cli.js';
import { Script, STAT } from './scripted-run.js';

const zxid = (epoch, count) => `0x${epoch}${count.toString(16).padStart(8, '0')}`;
const znode = (path, czxid, more) => ({
  path,
  data: '',
  stat: { ...STAT, czxid, mzxid: czxid, pzxid: czxid, ...more },
});
const root = (pzxid) => znode('/', zxid(1, 1), { pzxid });

/** Node 1 holds `odd`, and nodes 2 and 3 hold `usual`. */
async function rowsOf(odd, usual, script = new Script()) {
  for (const node of [1, 2, 3]) script.note(9, 'replica', { node, round: 1, entries: node === 1 ? odd : usual });
  const history = await readHistory(script.save(scratchFolder()));
  const parting = findParting(notesOf(history, 'replica'), history);
  return parting?.rows.map((row) =>
    row.kind === 'catch-up'
      ? `${row.catchUp.how} of ${row.catchUp.node}, with ${row.catchUp.course?.proposals.count}`
      : `${row === parting.place ? '>' : ''}${row.first} ×${row.count}${row.lacking.map((node) => ` -${node}`).join('')}`,
  );
}

it('shows a gap, by epoch and after the catch-up that left it', async () => {
  const script = new Script();
  const packet = { port: 'quorum', fate: 'passed' };
  script.note(2, 'packet', { ...packet, from: 1, to: 3, packet: 'ACKEPOCH', zxid: zxid(1, 2) });
  script.note(3, 'packet', { ...packet, from: 3, to: 1, packet: 'DIFF', zxid: zxid(2, 2) });
  // Only the second catch-up has a note.
  script.note(5, 'packet', { ...packet, from: 3, to: 1, packet: 'DIFF', zxid: zxid(2, 2) });
  script.note(6, 'catch-up', { node: 1, leader: 3, how: 'DIFF', startedAt: 5e9, proposals: { count: 1 } });
  // An empty catch-up of a replica that lacks nothing is left out.
  script.note(7, 'packet', { ...packet, from: 3, to: 2, packet: 'DIFF', zxid: zxid(2, 2) });
  script.note(8, 'catch-up', { node: 2, leader: 3, how: 'DIFF', startedAt: 7e9, reached: 'UPTODATE' });
  const [a, b, c, d, e] = [zxid(1, 2), zxid(1, 3), zxid(1, 4), zxid(2, 1), zxid(2, 2)].map((id) => znode(`/${id}`, id));
  const top = root(zxid(2, 2));
  expect(await rowsOf([top, a, e], [top, a, b, c, d, e], script)).toEqual([
    '0x100000001 ×2',
    'DIFF of 1, with undefined',
    'DIFF of 1, with 1',
    '>0x100000003 ×2 -1',
    '0x200000001 ×1 -1',
    '0x200000002 ×1',
  ]);
});

it('shows a write that one replica has alone as lacking on the others', async () => {
  const rows = await rowsOf([root(zxid(1, 2)), znode('/a', zxid(1, 2))], [root(zxid(1, 1))]);
  expect(rows).toEqual(['0x100000001 ×1', '>0x100000002 ×1 -2 -3']);
});

it.each([
  ['a delete', {}, (script) => script.call(2, 3, 'delete', { path: '/a', version: -1 }, { zxid: zxid(1, 3) })],
  ['an expiry', { ephemeralOwner: '0xa1' }, () => {}],
])('blames the replica that missed %s, and not those that lack the znode', async (_, stat, remove) => {
  const script = new Script();
  remove(script);
  const rows = await rowsOf([root(zxid(1, 2)), znode('/a', zxid(1, 2), stat)], [root(zxid(1, 3))], script);
  expect(rows).toEqual(['0x100000001 ×2', '>0x100000003 ×1 -1']);
});

it('draws nothing where no zxid tells the replicas apart', async () => {
  expect(await rowsOf([znode('/', zxid(1, 1), { aversion: 1 })], [root(zxid(1, 1))])).toBeUndefined();
});
