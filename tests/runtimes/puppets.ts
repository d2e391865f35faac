import fs from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { openRuntime } from '../../runs/runtimes.js';
import { realEnv } from '../../runtimes/real-env.js';
import { scratchFolder } from '../support/cli.js';
import { inRelay, NODE_IMAGE } from './docker.js';

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
export const eventually = (ask) => expect.poll(ask, { interval: 20, timeout: 30_000 });
/** A zombie has ended, and only waits for its parent. */
export const isAlive = (pid) =>
  /^[^Z]/.test(execaSync('ps', ['-o', 'state=', '-p', `${pid}`], { reject: false }).stdout);

export function puppetLaunch(runtimeName) {
  return {
    files: {},
    command: runtimeName === 'container' ? 'node' : process.execPath,
    args: [fixture('puppet.mjs')],
    container: { image: NODE_IMAGE, mounts: [fixture('puppet.mjs')] },
    filePrefixes: { log: ['log.'], snapshot: ['snapshot.'], epoch: ['currentEpoch', 'acceptedEpoch'] },
  };
}

/** Gives the puppet's answer, or the code of the error that kept it from answering. */
export async function tell(address, ...request) {
  const socket = net.connect(address);
  socket.write(JSON.stringify(request));
  return text(socket).then(
    (answer) => (answer === '' ? 'ECONNRESET' : JSON.parse(answer)),
    (error) => error.code,
  );
}

/** As `tell`, for a runtime whose nodes only it can dial. */
export function tellThrough(dial, address, ...request) {
  const converse = (socket) =>
    new Promise((resolve) => {
      let answer = '';
      socket.read({
        data: (bytes) => {
          answer += bytes;
        },
        close: () => resolve(answer === '' ? 'ECONNRESET' : JSON.parse(answer)),
      });
      socket.write(Buffer.from(JSON.stringify(request)));
    });
  return dial(address).then(converse, (error) => error.code);
}

/** A runtime that closes with the test, in a folder whose name is hard to quote. */
export async function testRuntime(runtimeName, abilities = []) {
  const folder = join(scratchFolder(), `it's "né: $x"`);
  const { clock } = realEnv(1);
  const runtime = await openRuntime(runtimeName, { folder, clock, abilities });
  onTestFinished(() => runtime.close());
  const path = (id, name) => join(folder, `n${id}`, name);

  async function startPuppet(id = 1, { args = [], ...changes } = {}) {
    const place = await runtime.place(id);
    const { host, port } = place.listen.client;
    const launch = puppetLaunch(runtimeName);
    const life = await runtime.start(id, { ...launch, ...changes, args: [...launch.args, host, `${port}`, ...args] });
    const ask = (...request) =>
      runtime.dial ? tellThrough(runtime.dial, life.dial.client, ...request) : tell(life.dial.client, ...request);
    await eventually(() => ask('time')).toHaveProperty('wall');
    return { ...life, place, ask };
  }
  /** Until a runtime closes, a container's files are in the engine. Only its log is here. */
  const look = (how) => (id, name) =>
    runtimeName === 'container' && name !== 'server.log'
      ? inRelay(`fs.${how}('/zooquake/nodes/n${id}/${name}', 'utf8')`)
      : fs[how](path(id, name), 'utf8');
  return { runtime, clock, path, startPuppet, read: look('readFileSync'), list: look('readdirSync') };
}

/** Another process with a runtime of its own, in a process group of its own, as a terminal would start it. */
export async function startOtherHarness(runtimeName) {
  const args = [fixture('harness.mjs'), runtimeName, scratchFolder(), JSON.stringify(puppetLaunch(runtimeName))];
  const harness = execa(process.execPath, args, { detached: true, reject: false, stderr: 'inherit' });
  const lines = harness[Symbol.asyncIterator]();
  const kill = async () => {
    harness.kill('SIGKILL');
    await harness;
  };
  onTestFinished(kill);
  const nextLine = async () => JSON.parse((await lines.next()).value);
  return { pid: harness.pid, kill, nextLine, nodes: await nextLine() };
}
