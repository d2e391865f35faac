import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { linearizabilityChecker } from '../../../checkers/zookeeper/values/index.js';
import { readHistory } from '../../../history/run-files.js';
import { scratchFolder } from '../../support/cli.js';
import { ALTERATIONS } from './support/alterations.js';
import { MODERN } from './support/ensemble.js';
import { playRandomRun, randomOf } from './support/random-run.js';
import { historyOf, judged, typesOf } from './support/script.js';

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);
const messagesOf = ({ anomalies, notes, doubts }) =>
  [...anomalies, ...notes, ...doubts].map((f) => f.message ?? f.cause);

function randomRun(options) {
  const events = [];
  playRandomRun((event) => events.push(event), { requests: 300, ...options });
  return events;
}

describe('a correct ensemble', () => {
  test.each([
    ['every capability', MODERN],
    ['no zxids on reads', ['multi', 'sequence-counts-creates']],
    ['no capability', []],
  ])('with %s is valid, however requests are lost, delayed and repeated', (_, capabilities) => {
    for (const seed of seeds(60)) {
      const faults = [0.01, 0.03, 0.1][seed % 3];
      const result = judged(randomRun({ seed, faults, capabilities, acls: seed % 5 < 2, uniqueData: seed % 7 > 0 }));
      expect(messagesOf(result), `seed ${seed}`).toEqual([]);
    }
  });

  test('has at least 90% of its replies checked exactly', () => {
    for (const seed of seeds(5)) {
      const { checkers } = judged(randomRun({ seed, faults: 0.01, requests: 2000 }));
      expect(checkers.find(({ name }) => name === 'order').figures.percentExact).toBeGreaterThanOrEqual(90);
    }
  });

  test('is unknown, and never invalid, wherever its history is cut short', () => {
    for (const seed of seeds(20)) {
      const events = randomRun({ seed, faults: 0.03, capabilities: seed % 2 ? MODERN : [] });
      const { pick } = randomOf(seed);
      for (const length of [seed, events.length - 1 - seed, ...seeds(4).map(() => pick(events).index)]) {
        const result = judged(events.slice(0, length));
        expect(messagesOf(result), `seed ${seed}, ${length} events`).toEqual([expect.stringMatching(/cut short/)]);
        expect(result.verdict).toBe('unknown');
      }
    }
  });
});

// With no faults and no ACLs, nothing can excuse a false fact.
describe('one altered fact is caught', () => {
  const runs = seeds(20).map((seed) => randomRun({ seed, faults: 0, acls: false, requests: 200 }));

  test.each(Object.keys(ALTERATIONS))('%s', (name) => {
    const { suits, alter } = ALTERATIONS[name];
    const targets = runs.map((events, seed) => randomOf(seed).pick(events.filter(suits)));
    expect(targets.filter(Boolean).length).toBeGreaterThan(runs.length / 2);
    for (const [seed, event] of targets.entries()) {
      if (!event) continue;
      const { anomalies } = judged(runs[seed].with(event.index, alter(event)));
      expect(typesOf(anomalies), `seed ${seed}, event ${event.index}`).not.toEqual([]);
    }
  });
});

/** A run with faults, in which a fact of each of these kinds is false. */
function alteredRun(seed, names, options = {}) {
  const events = randomRun({ seed, faults: 0.05, ...options });
  const { pick } = randomOf(seed);
  for (const { suits, alter } of names.map((name) => ALTERATIONS[name])) {
    const event = pick(events.filter(suits));
    if (event) events[event.index] = alter(event);
  }
  return events;
}

test('zxids never sway the check of linearizability', () => {
  const findingsOf = (events) =>
    linearizabilityChecker.check(historyOf(events)).anomalies.map(({ message }) => message);
  const names = ['data', 'version', 'a success for a refusal', 'a refusal for a success', 'a zxid from the future'];
  let invalid = 0;
  for (const seed of seeds(60)) {
    const events = alteredRun(seed, [names[seed % names.length]], { modes: ['persistent'] });
    const findings = findingsOf(events);
    expect(findings, `seed ${seed}`).toEqual(findingsOf(events.map((event) => ({ ...event, zxid: undefined }))));
    if (findings.length > 0) invalid++;
  }
  expect(invalid).toBeGreaterThan(10);
});

test('a stored history is read back with every fact as it was, true or false', async () => {
  const folder = scratchFolder();
  for (const seed of seeds(5)) {
    const events = alteredRun(seed, Object.keys(ALTERATIONS));
    const replica = events.findLast(({ f }) => f === 'replica').value;
    replica.entries[0] = { ...replica.entries[0], acl: [] };
    const lines = events.map((event) => JSON.stringify(event));
    writeFileSync(join(folder, 'history.jsonl'), lines.join('\n'));
    expect(await readHistory(folder)).toEqual(historyOf(lines.map((line) => JSON.parse(line))));
  }
});
