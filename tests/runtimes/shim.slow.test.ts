import { expect, test } from 'vitest';
import { lacks, lacksCommands } from '../support/tools.js';
import { testRuntime } from './puppets.js';

test.skipIf(lacks('Linux', process.platform === 'linux') || lacksCommands('cc'))(
  'a server that listens without the shim only after its start was given out is refused at the next start',
  async () => {
    const { runtime } = await testRuntime('process', ['clocks']);
    const { port } = (await runtime.place(1)).listen.client;
    const script = `setTimeout(() => net.createServer().listen(${port}, '127.0.0.1'), 11_000)`;
    const launch = { files: {}, command: 'env', args: ['-u', 'LD_PRELOAD', process.execPath, '-e', script] };
    await (await runtime.start(1, launch)).ended;
    await new Promise(setImmediate);
    const restart = runtime.start(1, { ...launch, args: ['true'] });
    await expect(restart).rejects.toThrow('did not load in env');
  },
  60_000,
);
