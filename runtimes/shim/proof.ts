// The loader only warns when it cannot preload a library, and a static program never tries. So we ask for proof.
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { RunningNode } from '../../harness/runtime.js';
import type { Launch } from '../../harness/target.js';
import { InputError } from '../../history/input-error.js';
import { network } from '../real-env.js';
import { NEEDS_SHIM } from './build.js';
import type { Control } from './control.js';

const POLL_MS = 25;
const PATIENCE_MS = 10_000;

function notLoaded(subject: string, output: string[]): InputError {
  const complaint = output.find((line) => line.includes('zooquake-shim'));
  return new InputError(
    `${NEEDS_SHIM}, and it did not load in ${subject}${complaint ? `: ${complaint.trim()}` : '.'}`,
    "Use a dynamically linked server of this machine's architecture that keeps LD_PRELOAD, or do without the shim.",
  );
}

/** For a server that must not run even for a moment without the shim. A shim that loads ends the probe at once. */
export async function proveBeforeStart(
  { command, env }: Pick<Launch, 'command' | 'env'>,
  folder: string,
): Promise<void> {
  const { all = '' } = await execa(command, ['--version'], {
    cwd: folder,
    env: { ...env, ZOOQUAKE_SHIM_PROBE: '1' },
    all: true,
    reject: false,
    timeout: PATIENCE_MS,
    killSignal: 'SIGKILL',
  });
  if (!all.includes('zooquake: the shim loads')) throw notLoaded(command, all.split('\n'));
}

/**
 * Waits until the shim has seen the node bind a port, and tells whether it has. A node that listens without the shim
 * having seen it is killed, and refused.
 */
export async function proveByListening(
  node: RunningNode,
  control: Control,
  subject: string,
  dial = network.dial,
): Promise<boolean> {
  let isAlive = true;
  void node.ended.then(() => {
    isAlive = false;
  });
  for (; isAlive; await sleep(POLL_MS)) {
    if (control.hasBound()) return true;
    const socket = await dial(node.dial.client).catch(() => undefined);
    socket?.end();
    if (!socket || !isAlive || control.hasBound()) continue;
    await node.kill();
    throw notLoaded(subject, node.log());
  }
  return false;
}
