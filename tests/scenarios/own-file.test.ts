import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

/** Runs steps from a TypeScript file in a folder where zooquake is not installed. */
async function reproduce(steps, ...args) {
  const cwd = scratchFolder();
  const source = `import { defineScenario, type Stage } from 'zooquake';
    export default defineScenario({
      id: 'MINE-1', title: 'Mine', anomaly: 'lost-write', nodes: 1, affected: {},
      async run(stage: Stage) {
        await stage.form();
        const client = await stage.session(1);
        await stage.must(client.create('/a'));
        ${steps}
      },
    });`;
  writeFileSync(join(cwd, "my bug's.ts"), `\uFEFF${source.replaceAll('\n', '\r\n')}`);
  const { exitCode, stdout, stderr } = await zooquake(['reproduce', "./my bug's.ts", '--json', ...args], { cwd });
  return { exitCode, stderr, results: jsonLines(stdout), cwd };
}

const NEVER = 'new Promise(() => {})';

test('an attempt may time out, and --repeat gives the hit rate', async () => {
  const { exitCode, stderr, results, cwd } = await reproduce(
    `await stage.attempt('a miracle', 10, () => ${NEVER});`,
    '--builtin',
    '--repeat',
    '2',
  );
  expect(results).toMatchObject([{ verdict: 'valid' }, { verdict: 'valid' }]);
  expect(stderr).toContain('lost-write in 0 of 2 runs');
  expect(exitCode).toBe(0);
  expect(readFileSync(join(cwd, results[0].run, 'history.jsonl'), 'utf8')).toContain('"outcome":"timed-out"');
});

test.each([
  `await stage.step('a miracle', () => ${NEVER}, 10);`,
  `await stage.step('a miracle', () => stage.must(client.create('/a')));`,
])('a step that is not reached makes the run unknown, and is named: %s', async (steps) => {
  const { exitCode, results } = await reproduce(steps, '--builtin');
  expect(results).toMatchObject([{ verdict: 'unknown' }]);
  expect(results[0].doubts).toMatchObject([{ cause: expect.stringContaining('a miracle') }]);
  expect(exitCode).toBe(2);
});

test('with no target, a scenario whose bug does not show fails', async () => {
  expect(await reproduce('')).toMatchObject({ exitCode: 1, results: [{ verdict: 'valid' }] });
});
