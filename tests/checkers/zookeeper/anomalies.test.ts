import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { NODE_GUARANTEES } from '../../../checkers/run/sentences.js';
import { GUARANTEES } from '../../../checkers/zookeeper/sentences.js';
import { hangUpCases } from './cases/hang-ups.js';
import { orderCases } from './cases/order.js';
import { replicaCases } from './cases/replicas.js';
import { sessionCases } from './cases/sessions.js';
import { watchCases } from './cases/watches.js';
import { judged, record, typesOf } from './support/script.js';

/** Each is one story told twice: with a breach of the contract, and with the legal thing that looks most like it. */
const CASES = [...hangUpCases, ...orderCases, ...replicaCases, ...sessionCases, ...watchCases];
const TYPES = [...Object.keys({ ...GUARANTEES, ...NODE_GUARANTEES }), 'non-linearizable'].sort();

const play = ({ story, options }, isFaulty) => record((cast) => story(cast, isFaulty), options?.(isFaulty));

for (const pair of CASES) {
  describe(pair.type, () => {
    test(`fires when ${pair.breach}`, () => {
      const events = play(pair, true);
      const { verdict, anomalies } = judged(events, pair);
      expect(typesOf(anomalies)).toContain(pair.type);
      expect(verdict).toBe('invalid');
      for (const { message, guarantee, events: proof } of anomalies) {
        expect(`${message} ${guarantee}`).not.toMatch(/undefined|NaN|Infinity|\[object/);
        expect(proof.length).toBeGreaterThan(0);
        expect(proof.filter((index) => !events[index])).toEqual([]);
      }
    });

    test(`but not when ${pair.lookAlike}`, () => {
      const { lookAlikeTypes = [], lookAlikeNotes = [], lookAlikeDoubt } = pair;
      const { anomalies, notes, doubts } = judged(play(pair, false), pair);
      expect(typesOf(anomalies), anomalies[0]?.message).toEqual(lookAlikeTypes);
      expect(typesOf(notes)).toEqual(lookAlikeNotes);
      expect(doubts.map(({ cause }) => cause)).toEqual(lookAlikeDoubt ? [expect.stringMatching(lookAlikeDoubt)] : []);
    });
  });
}

test('every type of anomaly has a pair of stories', () => {
  expect(typesOf(CASES)).toEqual(TYPES);
});

test('every type of anomaly is in the manual', () => {
  const page = readFileSync(new URL('../../../docs/guarantees.md', import.meta.url), 'utf8');
  expect(TYPES.filter((type) => !page.includes(`\n| \`${type}\` `))).toEqual([]);
});
