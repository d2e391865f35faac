import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

describe.skipIf(lacksCommands('java', 'mvn', 'cc'))('the founding bugs', () => {
  test.each([
    ['ZOOKEEPER-1496', 'orphaned-ephemeral', '3.4.3', '3.4.4'],
    ['ZOOKEEPER-1118', 'diverged-replica', '3.3.2', '3.3.3'],
  ])(
    '%s shows as %s on %s, and %s is valid',
    async (id, type, affected, fixed) => {
      const { exitCode, stdout } = await zooquake(['reproduce', id, '--store', scratchFolder(), '--json']);
      expect(jsonLines(stdout)).toMatchObject([
        {
          verdict: 'invalid',
          tested: expect.stringContaining(affected),
          anomalies: expect.arrayContaining([expect.objectContaining({ type, known: id })]),
        },
        { verdict: 'valid', tested: expect.stringContaining(fixed) },
      ]);
      expect(exitCode).toBe(0);
    },
    240_000,
  );
});

test.skipIf(lacksCommands('java', 'mvn', 'cc'))(
  "the tutorial's scenario does as it claims",
  { timeout: 240_000 },
  async () => {
    const cwd = scratchFolder();
    const tutorial = readFileSync(new URL('../../docs/scenarios.md', import.meta.url), 'utf8');
    writeFileSync(join(cwd, 'my-bug.ts'), /```ts\n(.*?)```/s.exec(tutorial)[1]);
    expect(await zooquake(['reproduce', './my-bug.ts'], { cwd })).toMatchObject({ exitCode: 0 });
  },
);
