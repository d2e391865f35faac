import { setFlagsFromString } from 'node:v8';
import { ServerError } from './core/host.js';
import type { Parts } from './core/server.js';
import { launch } from './shell/launch.js';
import { setupOf } from './shell/settings.js';
import { readSettings } from './shell/text-files.js';

/**
 * Left alone, V8 lets garbage take as much memory as the znodes do. Keeping the young generation at its first size and
 * collecting the old one sooner saves a quarter of the memory, for about a tenth more CPU under heavy writes.
 */
const FRUGAL_HEAP = ['--semi-space-growth-factor=1', '--heap-growing-percent=20'];

const log = (line: string): void => console.error(`${new Date().toISOString()} ${line}`);

/**
 * Makes this process a server, until it is signalled or fails. Rejects with a ServerError if it cannot start;
 * a later failure ends the process with the code 1.
 */
export async function runServer(configFile: string, parts?: Parts): Promise<void> {
  for (const flag of FRUGAL_HEAP) setFlagsFromString(flag);
  const server = await launch(setupOf(readSettings(configFile), log), log, parts);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, server.stop);
  server.failure.then((cause) => {
    console.error(cause instanceof ServerError ? `error: ${cause.message}\n${cause.nextStep}` : cause);
    process.exitCode = 1;
    return server.stop();
  });
}

/** As `runServer`, but a server that cannot start prints why and ends the process with the code 254. */
export async function runServerOrExit(configFile: string, parts?: Parts): Promise<void> {
  try {
    await runServer(configFile, parts);
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    console.error(`error: ${error.message}\n${error.nextStep}`);
    process.exitCode = 254;
  }
}
