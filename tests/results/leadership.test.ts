import { expect, it } from 'vitest';
import { readHistory } from '../../history/run-files.js';
import { traceLeadership } from '../../results/report/leadership.js';
import { scratchFolder } from '../support/cli.js';
import { Script } from './scripted-run.js';

/** Node 3 leads epoch 1 from 0.3 s on, and the polls say so at 0.5 s. */
function ensemble() {
  const script = new Script();
  const send = (seconds, from, to, packet, more) =>
    script.note(seconds, 'packet', { from, to, port: 'quorum', packet, fate: 'passed', ...more });
  const join = (seconds, node, leader, epoch, { info = 'FOLLOWERINFO', isDone = true } = {}) => {
    const zxid = `0x${epoch}00000000`;
    send(seconds, node, leader, info);
    send(seconds + 0.01, leader, node, 'LEADERINFO', { zxid });
    send(seconds + 0.02, leader, node, 'NEWLEADER', { zxid });
    if (isDone) send(seconds + 0.03, leader, node, 'UPTODATE');
  };
  for (const node of [1, 2]) join(0.3, node, 3, 1);
  const trace = async () => {
    const { terms, situations } = traceLeadership(await readHistory(script.save(scratchFolder())));
    const at = (seconds) => {
      const { serving, positions } = situations.findLast(({ time }) => time <= seconds * 1e9);
      return [serving?.leader, ...[1, 2, 3].map((node) => positions.get(node).is)];
    };
    return { terms: terms.map(({ epoch, leader }) => `${epoch}: ${leader}`), at };
  };
  return { script, send, join, trace };
}

it('sees a change of leader when it happens, and two terms between polls', async () => {
  const { join, trace } = ensemble();
  join(2, 1, 2, 2);
  join(3, 2, 1, 3);
  const { terms, at } = await trace();
  expect(terms).toEqual(['1: 3', '2: 2', '3: 1']);
  expect([1, 2.005, 2.5].map(at)).toEqual([
    [3, 'follower', 'follower', 'leader'],
    [3, 'joining', 'follower', 'leader'],
    [2, 'follower', 'leader', 'deposed'],
  ]);
});

it('counts no term for a leader that answers again, for one that found no quorum, or for an observer', async () => {
  const { script, join, trace } = ensemble();
  script.note(2, 'role', { node: 3, role: 'none' });
  script.note(3, 'role', { node: 3, role: 'leader' });
  join(4, 4, 1, 1, { info: 'OBSERVERINFO' });
  join(5, 1, 2, 2, { isDone: false });
  const { terms, at } = await trace();
  expect(terms).toEqual(['1: 3']);
  expect([4.5, 6].map(at)).toEqual([
    [3, 'follower', 'follower', 'leader'],
    [undefined, 'joining', 'forming', 'without-quorum'],
  ]);
});

it('shows the loss of a quorum and its return, which no poll saw', async () => {
  const { script, trace } = ensemble();
  script.note(2, 'node', { node: 1, state: 'killed' });
  script.note(3, 'node', { node: 2, state: 'paused' });
  script.note(4, 'node', { node: 2, state: 'resumed' });
  const { at } = await trace();
  expect([2.5, 3.5, 4.5].map((seconds) => at(seconds)[0])).toEqual([3, undefined, 3]);
});

it('shows a partition from its first held packet to its release, before any node has noticed', async () => {
  const { send, join, trace } = ensemble();
  send(2, 3, 1, 'PROPOSAL', { fate: 'held' });
  send(3, 2, 3, 'ACK', { fate: 'held' });
  send(4, 2, 3, 'ACK', { fate: 'released' });
  join(5, 2, 1, 2);
  expect([2.5, 3.5, 4.5, 6].map((await trace()).at)).toEqual([
    [3, 'cut-off', 'follower', 'leader'],
    [undefined, 'cut-off', 'cut-off', 'without-quorum'],
    [3, 'cut-off', 'follower', 'leader'],
    [1, 'leader', 'follower', 'deposed'],
  ]);
});

it('is not misled by a late answer, or by a packet that was held long ago', async () => {
  const { script, send, join, trace } = ensemble();
  join(2, 1, 2, 2);
  script.note(2.031, 'role', { node: 2, role: 'none' });
  send(3, 1, 3, 'FOLLOWERINFO', { fate: 'released' });
  expect((await trace()).at(4)).toEqual([2, 'follower', 'leader', 'deposed']);
});

it.each([0.3, 2])('counts one term for a lone voter whose observer joins at %d s', async (seconds) => {
  const script = new Script();
  script.note(0, 'members', { voters: [3], observers: [1] });
  const packet = { port: 'quorum', fate: 'passed', zxid: '0x100000000' };
  script.note(seconds, 'packet', { ...packet, from: 1, to: 3, packet: 'OBSERVERINFO' });
  for (const name of ['NEWLEADER', 'UPTODATE'])
    script.note(seconds, 'packet', { ...packet, from: 3, to: 1, packet: name });
  const { terms } = traceLeadership(await readHistory(script.save(scratchFolder())));
  expect(terms.map(({ epoch, leader }) => [epoch, leader])).toEqual([[1, 3]]);
});
