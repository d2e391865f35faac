import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mix, once, perKey, phases, repeat, scheduled, stagger, timeLimit } from '../../harness/generators.js';
import { Random } from '../../harness/random.js';

/** Plays a generator for one worker whose operations each take `takesMs`. */
function play(generator, { seed = 1, worker = 0, takesMs = 1, most = 10_000 } = {}) {
  let now = 0;
  const played = [];
  for (const { afterMs, item } of generator({ random: new Random(seed), worker, workers: 2, now: () => now })) {
    now += afterMs;
    played.push({ at: now, item });
    now += takesMs;
    if (played.length === most) break;
  }
  return played;
}

const items = (played) => played.map(({ item }) => item);
const always = (item) => repeat(() => item);

describe('generators', () => {
  test('the same seed gives the same steps, and another gives others', () => {
    const generator = stagger(
      10,
      perKey({ width: 3, everyMs: 50 }, mix([1, always({ f: 'a' })], [1, always({ f: 'b' })])),
    );
    const property = fc.property(fc.nat(), (seed) => {
      expect(play(generator, { seed, most: 50 })).toEqual(play(generator, { seed, most: 50 }));
      expect(play(generator, { seed, most: 50 })).not.toEqual(play(generator, { seed: seed + 1, most: 50 }));
    });
    fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test('mix draws by weight, and goes on with what has not run out', () => {
    const drawn = items(play(mix([3, always('a')], [1, always('b')], [0, always('never')], [5, once('x', 'y')])));
    expect(drawn.filter((item) => item === 'a').length / drawn.length).toBeCloseTo(0.75, 1);
    expect(drawn.filter((item) => item !== 'a' && item !== 'b')).toEqual(['x', 'y']);
    expect(items(play(mix([1, once(1)], [1, once(2)]))).sort()).toEqual([1, 2]);
  });

  test('stagger keeps its mean rate, and does not make up for lost time', () => {
    expect(play(stagger(20, always(1))).at(-1).at / 10_000).toBeCloseTo(20, 0);
    expect(play(stagger(20, always(1)), { takesMs: 100, most: 11 }).at(-1).at).toBeGreaterThanOrEqual(1000);
  });

  test('phases follow one another, each within its own time limit', () => {
    const played = play(phases(timeLimit(100, always('a')), timeLimit(50, always('b')), once('c')), { takesMs: 10 });
    expect(items(played).join('')).toBe('aaaaaaaaaabbbbbc');
  });

  test('perKey gives all workers the same keys at one time, and fresh ones later', () => {
    const keysOf = (worker, from, to) =>
      new Set(
        play(perKey({ width: 2, everyMs: 100 }, always({})), { worker, seed: worker, most: 200 })
          .filter(({ at }) => at >= from && at < to)
          .map(({ item }) => item.key),
      );
    expect([keysOf(0, 0, 100), keysOf(1, 0, 100)]).toEqual([new Set([0, 1]), new Set([0, 1])]);
    expect(keysOf(0, 100, 200)).toEqual(new Set([2, 3]));
  });

  test('a schedule is kept, and catches up when the worker is late', () => {
    const schedule = scheduled([30, 35, 200].map((atMs) => ({ atMs, item: atMs })));
    expect(play(schedule, { takesMs: 20 }).map(({ at }) => at)).toEqual([30, 50, 200]);
  });
});

test('a forked stream does not depend on how much of its parent was used', () => {
  const used = new Random(7);
  used.fraction();
  expect(used.fork('a').fraction()).toBe(new Random(7).fork('a').fraction());
  expect(used.fork('a').fraction()).not.toBe(used.fork('b').fraction());
});
