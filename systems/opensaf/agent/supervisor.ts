import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Peers are found only as the transport starts, so a node that was cut off then must start again to find them. */
const BOOT_PATIENCE_MS = 30_000;
const RESTART_DELAY_MS = 300;
const CRASHES = ['SIGABRT', 'SIGSEGV', 'SIGBUS', 'SIGFPE', 'SIGILL'];

/** The state and id of each live process of this name. We have process ids of our own, so all are this node's. */
export function processesNamed(name: string): { pid: number; state: string }[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, command, state = 'Z'] = /^\d+ \((.*)\) (\S)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
      return /^\d+$/.test(pid) && command === name && state !== 'Z' ? { pid: Number(pid), state } : [];
    } catch {
      return [];
    }
  });
}

export function signal(name: string, which: NodeJS.Signals): boolean {
  const found = processesNamed(name);
  for (const { pid } of found) {
    try {
      process.kill(pid, which);
    } catch {
      // It has just ended.
    }
  }
  return found.length > 0;
}

/**
 * Starts a node's daemons, in the place of OpenSAF's init scripts and of AMF, which must not run. A replica that is
 * killed is started again. When any other daemon ends, or a replica gives up, all start again, as after a reboot.
 */
export class Supervisor {
  isReady = false;
  private readonly log = new EventEmitter();

  constructor(
    private readonly lib: string,
    private readonly isController: boolean,
    /** A daemon has ended on a failed assertion or the like. */
    private readonly onCrash: (daemon: string, signal: string) => void,
  ) {}

  hear(line: string): void {
    this.log.emit('line', line);
  }

  async keepRunning(): Promise<never> {
    for (;;) {
      const boot = new AbortController();
      const children: ChildProcess[] = [];
      console.log(`zooquake: starting the daemons again, because ${await this.boot(children, boot.signal)}`);
      boot.abort();
      this.isReady = false;
      for (const child of children) child.kill('SIGKILL');
      for (const name of ['osafimmpbed', 'osafimmloadd']) signal(name, 'SIGKILL');
      await sleep(RESTART_DELAY_MS);
    }
  }

  /** Resolves with the reason why the daemons must start again. */
  private boot(children: ChildProcess[], over: AbortSignal): Promise<string> {
    return new Promise((giveUp) => {
      const start = (name: string): void => {
        if (over.aborted) return;
        const child = spawn(join(this.lib, 'opensaf', name), ['--nofork'], { stdio: ['ignore', 'inherit', 'inherit'] });
        children.push(child);
        child.on('exit', (code, cause) => {
          if (over.aborted) return;
          if (cause && CRASHES.includes(cause)) this.onCrash(name, cause);
          // A shell's code for a program that cannot be loaded, which no restart mends.
          else if (code === 127) process.exit(code);
          else if (name === 'osafimmnd' && cause === 'SIGKILL') void sleep(RESTART_DELAY_MS).then(startReplica);
          else giveUp(`${name} ended with ${cause ?? code}`);
          this.isReady = false;
        });
      };
      const until = (name: string, sign: RegExp): Promise<void> =>
        new Promise((resolve) => {
          const listener = (line: string): void => {
            if (sign.test(line)) resolve(void stop());
          };
          const late = setTimeout(() => giveUp(`${name} did not get ready`), BOOT_PATIENCE_MS);
          const stop = (): void => {
            clearTimeout(late);
            this.log.off('line', listener);
          };
          over.addEventListener('abort', stop);
          this.log.on('line', listener);
          start(name);
        });
      const startReplica = async (): Promise<void> => {
        if (over.aborted) return;
        signal('osafimmpbed', 'SIGKILL');
        await until('osafimmnd', /--> IMM_SERVER_READY|SYNC_CLIENT --> IMM SERVER READY/);
        this.isReady = true;
      };
      void (async () => {
        await until('osafdtmd', /^zooquake: transport is up/);
        if (this.isController) {
          await until('osafrded', /Active role/);
          start('osafimmd');
        }
        await startReplica();
      })();
    });
  }
}
