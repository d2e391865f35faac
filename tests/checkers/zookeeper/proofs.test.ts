// A proof must be a breach by itself, to someone who reads only its events.
import { expect, test } from 'vitest';
import { replayOf } from '../../../checkers/zookeeper/replay/index.js';
import { historyOf, record, withStat } from './support/script.js';

/** The completions among the events of the first lost write that the replay finds. */
function proofIn(story) {
  const events = record(story);
  const { message, events: proof } = replayOf(historyOf(events)).anomalies.find(({ type }) => type === 'lost-write');
  const completions = proof.map((index) => events[index]).filter(({ type }) => type !== 'invoke');
  return { message, shown: completions.map(({ f, type }) => `${f} ${type}`) };
}

test('of a lost write that got no answer holds the read that saw it', () => {
  const { shown } = proofIn(({ run, a, b }) => {
    const { nodes } = b.replica.store;
    const before = { ...nodes.get('/x') };
    run.commit(run.lose(a, 'setData', { path: '/x', data: 'doomed', version: -1 }));
    run.skipOn(1, 3);
    run.spread();
    run.get(b, '/x');
    nodes.set('/x', before);
    run.get(b, '/x');
  });
  expect(shown).toEqual(['setData info', 'getData ok', 'getData ok']);
});

test('of a loss that the next write shows holds the write that was lost', () => {
  const { message, shown } = proofIn(({ run, a }) => {
    run.set(a, '/x', 'lost');
    run.set(a, '/x', 'next', withStat({ version: 1 }));
  });
  expect(shown).toEqual(['setData ok', 'setData ok']);
  expect(message).toMatch(/"next".* found \/x at version 0, although it was at 1 as of setData\(\/x, "lost"/);
});
