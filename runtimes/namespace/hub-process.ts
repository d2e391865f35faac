// The process that holds a run's namespaces open. It stands on their bridge, and dials and resolves for the harness.
import { lookup } from 'node:dns/promises';
import { readdirSync, readlinkSync } from 'node:fs';
import net from 'node:net';
import type { Address } from '../../harness/env.js';

export type HubRequest = { dial: Address } | { resolve: string };
export interface HubReply {
  id: number;
  /** The address of a name, or the code of the error that a dial ended in. */
  text?: string;
}

const mountNamespaceOf = (pid: string): string => readlinkSync(`/proc/${pid}/ns/mnt`);

function reply(message: HubReply, socket?: net.Socket): void {
  process.send?.(message, socket, undefined, () => {});
}

function dial(id: number, address: Address): void {
  // Bytes that were read here would be lost when the socket is handed over.
  const socket = new net.Socket().pause();
  socket.on('error', ({ code }: NodeJS.ErrnoException) => reply({ id, text: code }));
  socket.connect(address, () => reply({ id }, socket));
}

/** A daemon that has left its process group escapes the guard, but is still in the run's mount namespace. */
function killAllIn(namespace: string): void {
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name) && name !== `${process.pid}`)) {
    try {
      if (mountNamespaceOf(pid) === namespace) process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has ended, or is another user's.
    }
  }
}

const [, , harnessNamespace] = process.argv;
const ownNamespace = mountNamespaceOf('self');
if (!harnessNamespace?.startsWith('mnt:') || harnessNamespace === ownNamespace) {
  throw new Error('The hub must have a mount namespace of its own, since it ends every process in it.');
}

process.on('message', async ({ id, ...request }: HubRequest & { id: number }) => {
  if ('dial' in request) dial(id, request.dial);
  else reply({ id, text: (await lookup(request.resolve).catch(() => undefined))?.address });
});
// The channel closes when the harness ends, however that happens.
process.on('disconnect', () => {
  killAllIn(ownNamespace);
  process.exit();
});
reply({ id: 0 });
