import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunningNode } from '../../harness/runtime.js';
import { Trouble } from '../../harness/trouble.js';
import { ENGINE_ENDED } from '../../history/server-log.js';
import { STOP_GRACE_MS } from '../host.js';
import type { NodeLog } from '../node-folder.js';
import type { Started } from './engine.js';
import type { Relay } from './relay/relay.js';

const ENDING_MS = 15_000;
const RETRY_MS = 20;

/**
 * What a node prints, and its end, come by another stream than the hits of its disk rules. Each waits here until those
 * are known, or a crash that we caused could be taken for the server's own.
 */
export function outputOf({ output }: Started, relay: Relay): Readable {
  async function* inStep(): AsyncGenerator<Buffer> {
    for await (const bytes of output) {
      await relay.sync();
      yield bytes;
    }
    if (!(await relay.sync())) yield Buffer.from(`\n${ENGINE_ENDED}\n`);
  }
  return Readable.from(inStep(), { objectMode: false });
}

/**
 * One life of a node, as a container that holds the file `marker` and whose output ends with it. The relay sends the
 * signals, since a rootless engine often cannot pause a container.
 */
export function containerLife(
  { exit }: Started,
  log: NodeLog,
  relay: Relay,
  marker: string,
): Omit<RunningNode, 'dial'> {
  let hasEnded = false;
  const ended = log.complete.then(() => {
    hasEnded = true;
    return exit;
  });
  let last = Promise.resolve();

  /** Signals keep their order. A process is not found when it is just starting or has just ended: a fault must never be lost. */
  const send = (signal: NodeJS.Signals): Promise<void> => {
    const attempt = async (): Promise<void> => {
      for (const deadline = performance.now() + ENDING_MS; performance.now() < deadline; await sleep(RETRY_MS)) {
        if (hasEnded || (await relay.tunnel.call('signal', marker, signal).catch(() => false))) return;
      }
      throw new Trouble({
        cause: `${signal} could not be sent to a node, since its container's processes are hidden from the relay.`,
        nextStep: "Check the engine's security options, or use --runtime process.",
      });
    };
    last = last.then(attempt, attempt);
    return last;
  };
  const kill = async (): Promise<void> => {
    await send('SIGKILL');
    await ended;
  };

  return {
    ended,
    log: log.tail,
    follow: log.follow,
    kill,
    async stop() {
      await send('SIGCONT');
      await send('SIGTERM');
      await Promise.race([ended, sleep(STOP_GRACE_MS, undefined, { ref: false })]);
      await kill();
    },
    pause: () => send('SIGSTOP'),
    resume: () => send('SIGCONT'),
  };
}
