import type { Command } from 'commander';
import { InputError } from '../../history/input-error.js';

export function registerServer(program: Command): void {
  program
    .command('server')
    .description('run our own ZooKeeper-compatible server')
    .argument('<zoo.cfg>', 'its configuration, as ZooKeeper reads it')
    .action(async (configFile: string) => {
      const { ServerError } = await import('../../server/core/host.js');
      const { runServer } = await import('../../server/run.js');
      await runServer(configFile).catch((error: unknown) => {
        throw error instanceof ServerError ? new InputError(error.message, error.nextStep) : error;
      });
    });
}
