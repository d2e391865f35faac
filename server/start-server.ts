import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launch } from './shell/launch.js';
import { setupOf } from './shell/settings.js';

export interface ServerOptions {
  /** By default, a free one. */
  port?: number;
  /** Where it keeps its data. By default, a temporary folder that `stop` removes. */
  dataDir?: string;
  /** Further keys of zoo.cfg, such as `tickTime`. */
  settings?: Record<string, string | number>;
  /** Is given each line of its log. By default, it prints nothing. */
  log?: (line: string) => void;
}

export interface RunningServer {
  port: number;
  /** `127.0.0.1:PORT`, for a client. */
  connectString: string;
  /** Rejects with the cause if the server had stopped itself, as it does when its disk fails. */
  stop(): Promise<void>;
}

/** Runs a ZooKeeper-compatible server in this process. Resolves once it serves clients. */
export async function startServer(options: ServerOptions = {}): Promise<RunningServer> {
  const { port, dataDir, settings = {}, log = () => {} } = options;
  const all = new Map(
    Object.entries({ clientPort: 0, maxClientCnxns: 0, ...settings }).map(([key, value]) => [key, String(value)]),
  );
  if (port !== undefined) all.set('clientPort', String(port));
  const given = dataDir ?? all.get('dataDir');
  const folder = given ?? (await mkdtemp(join(tmpdir(), 'zooquake-server-')));
  const removeOwnFolder = async (): Promise<void> => {
    if (given === undefined) await rm(folder, { recursive: true, force: true });
  };

  try {
    const setup = setupOf(all.set('dataDir', folder), log);
    const server = await launch(setup, log);
    const causes: unknown[] = [];
    const stop = async (): Promise<void> => {
      await server.stop();
      await removeOwnFolder();
      if (causes.length > 0) throw causes[0];
    };
    await Promise.race([server.serving, server.failure.then((cause) => causes.push(cause))]);
    if (causes.length > 0) await stop();
    const { host } = setup.client;
    return { port: server.port, connectString: `${host.includes(':') ? `[${host}]` : host}:${server.port}`, stop };
  } catch (error) {
    await removeOwnFolder();
    throw error;
  }
}
