import { describe, expect, test } from 'vitest';
import { blockedDirections, partition } from '../../nemesis/partition.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

/** For each node, those that it hears, itself included. */
function heardBy(shape, size) {
  const nodes = Array.from({ length: size }, (_, at) => at + 1);
  const blocked = blockedDirections(shape, nodes).map(String);
  return nodes.map((to) => nodes.filter((from) => !blocked.includes(`${from},${to}`)).join(''));
}

test.each([
  ['one', 3, ['1', '23', '23']],
  ['halves', 5, ['12', '12', '345', '345', '345']],
  ['bridge', 3, ['12', '123', '23']],
  ['bridge', 5, ['123', '123', '12345', '345', '345']],
  ['ring', 5, ['125', '123', '234', '345', '145']],
  ['one-way-in', 3, ['1', '123', '123']],
  ['one-way-out', 3, ['123', '23', '23']],
])('%s of %i nodes', (shape, size, expected) => {
  expect(heardBy(shape, size)).toEqual(expected);
});

test('a lone node is cut off from its clients', () => {
  expect(blockedDirections('halves', [1])).toEqual([
    [1, 'client'],
    ['client', 1],
  ]);
});

describe.skipIf(lacksCommands('java', 'mvn'))('on a real ensemble', () => {
  // Node 1 is the one that the others would dial back at its real address.
  test('a partition does not leak, silent or not', () =>
    onStage({ settings: { syncLimit: '5' } }, async (stage, { run }) => {
      const { cluster } = stage;
      await stage.form();
      const votesHeard = () => cluster.log(1).filter((line) => /Notification.*n\.sid:[23]/.test(line));
      // Started last, it opens every election link, and the others answer by dialling back.
      await cluster.kill(1);
      await cluster.start(1);
      await stage.step('it rejoins', () => stage.serving(1));
      expect(votesHeard()).not.toEqual([]);

      for (const silent of [true, false]) {
        const strike = await partition.strike({ shape: 'one', order: [1, 2, 3], silent }, run);
        await stage.step('it stops serving', () => stage.until(async () => (await cluster.role(1)) === 'none'));
        const before = votesHeard();
        const majority = await stage.step('the others go on', () => stage.session(2));
        await stage.must(majority.create(`/${silent}`));
        await stage.sleep(1000);
        expect(votesHeard().filter((line) => !before.includes(line))).toEqual([]);
        expect((await stage.client().connect(1)).type).not.toBe('ok');

        expect(await strike.heal()).toMatchObject({ landed: true });
        const healed = await stage.step('it rejoins', () => stage.session(1));
        await stage.must(healed.getData(`/${silent}`));
      }
    }));
});
