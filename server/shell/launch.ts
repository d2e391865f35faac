import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config, Member } from '../core/config.js';
import type { Address, Host } from '../core/host.js';
import type { Parts } from '../core/server.js';
import { Server } from '../core/server.js';
import { Files } from './files.js';
import { lockFolder } from './folder-lock.js';
import { Sockets } from './sockets.js';

/** A server's configuration, with where it is to listen. A standalone server has no `member`. */
export interface Setup {
  config: Config;
  client: Address;
  member: Member | undefined;
}

export interface Launched {
  port: number;
  /** Resolves when it first serves clients. */
  serving: Promise<void>;
  /** Resolves with the cause if it stops itself. */
  failure: Promise<unknown>;
  stop(): Promise<void>;
}

const LAST_SYNC_MS = 2000;

/** Runs the core on this machine's sockets, timers and files. Resolves once it listens. */
export async function launch({ config, client, member }: Setup, log: Host['log'], parts?: Parts): Promise<Launched> {
  const sockets = new Sockets();
  const files = new Files();
  const unlocks: (() => void)[] = [];
  let reportFailure: (cause: unknown) => void;
  const failure = new Promise((resolve) => {
    reportFailure = resolve;
  });
  const host: Host = {
    now: () => performance.now(),
    wallTime: () => Date.now(),
    after(ms, callback) {
      const timer = setTimeout(callback, ms);
      return () => clearTimeout(timer);
    },
    defer: setImmediate,
    randomBytes,
    dial: (address) => sockets.dial(address),
    disk: files,
    log,
    failed(cause) {
      sockets.close();
      reportFailure(cause);
    },
  };
  const server = new Server(config, host, parts);
  const serving = new Promise<void>((resolve) => {
    server.onServing = resolve;
  });
  let isOpen = false;
  const stop = async (): Promise<void> => {
    server.stop();
    sockets.close();
    if (isOpen && !config.forceSync) {
      isOpen = false;
      const synced = server.syncLog().then(() => true);
      if (!(await Promise.race([synced, failure.then(() => false), sleep(LAST_SYNC_MS, false, { ref: false })])))
        log(
          'ERROR: The last sync of the log failed or hung, so with forceSync=no the latest writes may not be on disk.',
        );
    }
    await files.close();
    for (const unlock of unlocks.splice(0)) unlock();
  };

  try {
    for (const folder of new Set([config.dataFolder, config.logFolder])) unlocks.push(await lockFolder(folder));
    await server.open();
    isOpen = true;
    if (member) {
      await sockets.listen(member.quorum, 'peers', (socket) => server.acceptFollower(socket));
      await sockets.listen(member.election, 'peers', (socket) => server.acceptVoter(socket));
    }
    const port = await sockets.listen(client, 'clients', (socket, from) => server.acceptClient(socket, from));
    config.clientPort = port;
    log(`Listening for clients on ${client.host}:${port}.`);
    server.start();
    return { port, serving, failure, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
