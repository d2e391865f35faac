import { execa } from 'execa';
import { expect, it } from 'vitest';
import { lacksCommands } from '../support/tools.js';

it.skipIf(lacksCommands('actionlint', 'shellcheck'))('actionlint finds nothing in the workflows', async () => {
  const files = ['nightly', 'test'].map((name) => `.github/workflows/${name}.yml`);
  expect(await execa('actionlint', files, { reject: false })).toMatchObject({ stdout: '', exitCode: 0 });
});
