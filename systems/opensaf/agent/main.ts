// The first process of an OpenSAF node. A client reaches its replica by a Unix socket alone, so the agent runs IMM's
// tools for the harness. It also stands in for syslog, which is where OpenSAF logs.
import { execFile } from 'node:child_process';
import { openSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from '../../../harness/env.js';
import type { AgentReply, AgentRequest, Daemon } from '../model.js';
import { processesNamed, Supervisor, signal } from './supervisor.js';

interface Setup extends Record<'lib' | 'bin' | 'config' | 'state', string> {
  slot: number;
  isController: boolean;
  listen: Address;
}

const STOP_PATIENCE_MS = 2000;

if (process.pid !== 1) throw new Error('The agent signals processes by name, so it needs process ids of its own.');
const { lib, bin, config, state, slot, isController, listen }: Setup = JSON.parse(process.argv[2] as string);

const supervisor = new Supervisor(lib, isController, (daemon, cause) => {
  // Its last words may still be on their way.
  setTimeout(() => {
    console.log(`ERROR ${daemon} crashed with ${cause}`);
    process.exit(1);
  }, 100);
});
const resumptions = new Map<Daemon, NodeJS.Timeout>();

async function pause(daemon: Daemon, ms: number): Promise<boolean> {
  if (!signal(daemon, 'SIGSTOP')) return false;
  clearTimeout(resumptions.get(daemon));
  resumptions.set(
    daemon,
    setTimeout(() => signal(daemon, 'SIGCONT'), ms),
  );
  const isStopped = (): boolean => processesNamed(daemon).some(({ state }) => state === 'T');
  for (let waitedMs = 0; !isStopped() && waitedMs < Math.min(ms, STOP_PATIENCE_MS); waitedMs += 5) await sleep(5);
  return isStopped();
}

async function answer(request: AgentRequest): Promise<AgentReply> {
  switch (request.f) {
    case 'status':
      return { ok: true, output: supervisor.isReady ? (isController ? 'controller' : 'payload') : 'starting' };
    case 'pause':
      return { ok: await pause(request.daemon, request.ms), output: '' };
    case 'resume':
    case 'kill':
      return { ok: signal(request.daemon, request.f === 'kill' ? 'SIGKILL' : 'SIGCONT'), output: '' };
    case 'immcfg':
    case 'immlist':
      return new Promise((resolve) =>
        execFile(join(bin, request.f), request.args, (error, stdout, stderr) =>
          resolve({ ok: !error, output: error ? stderr : stdout }),
        ),
      );
  }
}

writeFileSync(join(state, 'node_id'), `0002${slot.toString(16).padStart(2, '0')}0f\n`);
const transport = {
  CLUSTER_ID: 1,
  NODE_IP: networkInterfaces().eth0?.find(({ family }) => family === 'IPv4')?.address,
  TCP_LISTENING_PORT: 6700,
  UDP_BCAST_SND_PORT: 6800,
  UDP_BCAST_REV_PORT: 6900,
  BCAST_FRE_MSECS: 250,
  INI_DIS_TIMEOUT_SECS: 1,
  SKEEPALIVE: 1,
  TCP_KEEPIDLE_TIME: 2,
  TCP_KEEPALIVE_INTVL: 1,
  TCP_KEEPALIVE_PROBES: 2,
};
writeFileSync(
  join(config, 'dtmd.conf'),
  Object.entries(transport)
    .map(([key, value]) => `DTM_${key}=${value}\n`)
    .join(''),
);

// The C library takes a stream socket where it finds no datagram one, and then ends each message with a NUL.
net
  .createServer((socket) => {
    let unfinished = '';
    socket.setEncoding('utf8').on('error', () => {});
    socket.on('data', (text) => {
      const messages = (unfinished + text).split('\0');
      unfinished = messages.pop() ?? '';
      for (const message of messages) {
        const line = message.replace(/^<\d+>\w+ +\d+ [\d:]+ /, '').trimEnd();
        console.log(line);
        supervisor.hear(line);
      }
    });
  })
  .listen('/dev/log');
// A daemon says here that it has started, for OpenSAF's own init daemon to read.
new net.Socket({ fd: openSync(join(state, 'nodeinit.fifo'), 'r+'), writable: false }).on('data', (text) => {
  if (/DTM|TRANSPORT/.test(`${text}`)) supervisor.hear('zooquake: transport is up');
});

net
  .createServer((socket) => {
    socket.on('error', () => {});
    createInterface(socket)
      .on('error', () => {})
      .once('line', async (line) => socket.end(JSON.stringify(await answer(JSON.parse(line)))));
  })
  .listen(listen);
process.on('SIGTERM', () => process.exit());
await supervisor.keepRunning();
