import { setTimeout as sleep } from 'node:timers/promises';

import type { RunningNode } from '../../harness/runtime.js';
import { STOP_GRACE_MS } from '../host.js';
import type { NodeLog } from '../node-folder.js';
import { reasonOf, type Started } from './engine.js';

const ENDING_MS = 5000;

/** One life of a node, as a container that was started and whose output ends with it. */
export function containerLife({ container, exit }: Started, log: NodeLog): Omit<RunningNode, 'dial'> {
  const ended = log.complete.then(() => exit);
  let isPaused = false;
  let last = Promise.resolve();

  /** Calls keep their order. The engine may refuse one only because the node has ended: a fault must never be lost. */
  const inTurn = (call: () => Promise<unknown>): Promise<void> => {
    const attempt = async (): Promise<void> => {
      try {
        await Promise.race([ended, call()]);
      } catch (error) {
        if (await Promise.race([ended.then(() => true), sleep(ENDING_MS, false, { ref: false })])) return;
        throw new Error(`Docker would not act on a running node: ${reasonOf(error)}`);
      }
    };
    last = last.then(attempt, attempt);
    return last;
  };
  const setPaused = (paused: boolean): Promise<void> =>
    inTurn(async () => {
      if (paused !== isPaused) await (paused ? container.pause() : container.unpause());
      isPaused = paused;
    });
  const kill = async (): Promise<void> => {
    await inTurn(() => container.kill());
    await ended;
  };

  return {
    ended,
    log: log.tail,
    follow: log.follow,
    kill,
    async stop() {
      await setPaused(false);
      await inTurn(() => container.kill({ signal: 'SIGTERM' }));
      await Promise.race([ended, sleep(STOP_GRACE_MS, undefined, { ref: false })]);
      await kill();
    },
    pause: () => setPaused(true),
    resume: () => setPaused(false),
  };
}
