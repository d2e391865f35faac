// `node main.js zoo.cfg`: the server without the rest of the command line, as the harness launches it.
import { ServerError } from './core/host.js';
import { runServer } from './run.js';

try {
  await runServer(process.argv[2] ?? 'zoo.cfg');
} catch (error) {
  if (!(error instanceof ServerError)) throw error;
  console.error(`error: ${error.message}\n${error.nextStep}`);
  process.exitCode = 254;
}
