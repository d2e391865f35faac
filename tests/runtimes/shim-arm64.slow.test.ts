import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { compilerArgs, SHIM_SOURCES } from '../../runtimes/shim/build.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

it.skipIf(lacksCommands('aarch64-linux-gnu-gcc'))(
  'the shim for arm64 does not need __getauxval, which musl lacks',
  async () => {
    const library = join(scratchFolder(), 'shim.so');
    const needsOf = async (arch) => {
      await execa('aarch64-linux-gnu-gcc', compilerArgs(arch, SHIM_SOURCES, library));
      return (await execa('aarch64-linux-gnu-nm', ['--dynamic', '--undefined-only', library])).stdout;
    };
    expect(await needsOf('arm64')).not.toContain('getauxval');
    expect(await needsOf('any other')).toContain('__getauxval');
  },
);
