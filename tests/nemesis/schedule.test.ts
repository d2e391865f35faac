import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { nemeses as all } from '../../nemesis/index.js';
import { planFaults } from '../../runs/packages/faults.js';
import { DEFAULT_SETTINGS, timingOf } from '../../systems/zookeeper/settings.js';

const nemeses = all.filter(({ strikesProgram }) => !strikesProgram);
const plan = (seed, size = 3, timeLimitMs = 120_000, chosen = nemeses) =>
  planFaults(chosen, {
    random: new Random(seed),
    timing: timingOf(DEFAULT_SETTINGS),
    nodes: Array.from({ length: size }, (_, at) => at + 1),
    timeLimitMs,
  });

test('a schedule is plain data that follows from the seed, and every nemesis strikes before any strikes again', () => {
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 7 }), (seed, size) => {
    const faults = plan(seed, size);
    expect(JSON.parse(JSON.stringify(faults))).toEqual(plan(seed, size));
    expect(new Set(faults.slice(0, nemeses.length).map(({ nemesis }) => nemesis)).size).toBe(nemeses.length);
    for (const { name } of nemeses) {
      const own = faults.filter(({ nemesis }) => nemesis === name);
      for (const [at, next] of own.slice(1).entries()) {
        expect(next.atMs).toBeGreaterThan(own[at].atMs + own[at].fault.durationMs);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['delay', ({ delayMs }) => delayMs],
  ['slow-disk', ({ delayMs }) => delayMs],
  ['clock', ({ setting }) => Math.abs(setting.offsetMs) || undefined],
])('the size of %s runs from slight to well past a short session', (name, sizeOf) => {
  const sizes = plan(1, 3, 3_600_000).flatMap(({ nemesis, fault }) => (nemesis === name && sizeOf(fault)) || []);
  expect(Math.min(...sizes)).toBeLessThan(100);
  expect(Math.max(...sizes)).toBeGreaterThan(2000);
});

test('a short run of many nemeses opens with the leader, and also strikes followers', () => {
  const aims = Array.from({ length: 20 }, (_, seed) => plan(seed, 3, 30_000).map(({ fault }) => fault.aim?.at));
  expect(aims.flatMap((ofRun) => ofRun.slice(0, 2))).not.toContain('follower');
  expect(aims.filter((ofRun) => ofRun.includes('follower')).length).toBeGreaterThanOrEqual(5);
});

test("a program's holder loses its session before any other fault strikes, and the leader is struck next", () => {
  for (let seed = 0; seed < 20; seed++) {
    const faults = plan(seed, 3, 120_000, all);
    expect(JSON.parse(JSON.stringify(faults))).toEqual(faults);
    const firsts = faults.slice(0, 2).map(({ nemesis, fault }) => `${nemesis} ${fault.aim}`);
    expect(firsts.sort()).toEqual(['session-cut holder', 'session-expiry holder']);
    expect(faults.slice(2, 4).map(({ fault }) => fault.aim?.at)).not.toContain('follower');
  }
});
