import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Clock } from '../harness/env.js';
import type { RunningNode } from '../harness/runtime.js';
import type { Launch } from '../harness/target.js';
import type { Exit } from '../history/notes.js';
import type { Guard } from './guard.js';
import { STOP_GRACE_MS } from './host.js';
import { recordLog } from './node-folder.js';

/** One life of a node or of a client program, on this machine, where its exit is always known. */
export interface RunningProcess extends Omit<RunningNode, 'dial'> {
  ended: Promise<Exit>;
}

const PAUSE_PATIENCE_MS = 1000;
const LOG_PATIENCE_MS = 1000;

/** The server starts only once the guard knows of it. If the harness dies before that, the read fails. */
const GATE = 'read -r go && exec "$@" 2>&1';

/** Linux stops threads one by one. Where there is no /proc, the signal's delivery is all that we have. */
function hasRunningThread(pid: number): boolean {
  try {
    const threads = readdirSync(`/proc/${pid}/task`);
    return threads.some((id) => !/\) [TtZX] [^)]*$/.test(readFileSync(`/proc/${pid}/task/${id}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

/** Starts a server in a session of its own: Ctrl-C does not reach it, and our signals reach its children too. */
export async function startProcess(
  { command, args, env }: Pick<Launch, 'command' | 'args' | 'env'>,
  {
    folder,
    logFile,
    clock,
    guard,
    input,
  }: { folder?: string; logFile: string; clock: Clock; guard: Guard; input?: Readable },
): Promise<RunningProcess> {
  const child = execa('/bin/sh', ['-c', input ? GATE : `${GATE} </dev/null`, 'sh', command, ...args], {
    cwd: folder,
    env,
    detached: true,
    buffer: false,
    reject: false,
    stderr: 'ignore',
  });
  const { pid } = child;
  if (pid === undefined) throw await child;

  let alive = true;
  const signal = (name: NodeJS.Signals): void => {
    try {
      if (alive) process.kill(-pid, name);
    } catch {
      // It has ended, and we are about to hear so.
    }
  };
  const log = recordLog(logFile, child.stdout, clock);
  const exit = once(child, 'exit').then(async ([code, signalName]): Promise<Exit> => {
    signal('SIGKILL');
    alive = false;
    await guard.forget(pid);
    // A child that left the group could hold the pipe for ever.
    const giveUp = setTimeout(() => child.stdout.destroy(), LOG_PATIENCE_MS);
    await log.complete;
    clearTimeout(giveUp);
    return code ?? signalName;
  });
  const ended = exit.then(() => {});
  try {
    await guard.watch(pid);
    child.stdin.write('go\n');
  } catch (error) {
    child.stdin.end();
    throw error;
  }
  // A process that has ended takes no more input, and its exit is what tells of that.
  if (input) input.pipe(child.stdin.on('error', () => {}));
  else child.stdin.end();

  return {
    ended: exit,
    log: log.tail,
    follow: log.follow,
    kill() {
      signal('SIGKILL');
      return ended;
    },
    async stop() {
      signal('SIGTERM');
      signal('SIGCONT');
      const force = setTimeout(() => signal('SIGKILL'), STOP_GRACE_MS);
      await ended;
      clearTimeout(force);
    },
    async pause() {
      signal('SIGSTOP');
      const deadline = performance.now() + PAUSE_PATIENCE_MS;
      while (alive && hasRunningThread(pid) && performance.now() < deadline) await sleep(1);
    },
    resume: async () => signal('SIGCONT'),
  };
}
