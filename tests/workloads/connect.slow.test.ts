import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import net from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { judge } from '../../checkers/judge.js';
import { recoveryChecker } from '../../checkers/run/recovery.js';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { realEnv } from '../../runtimes/real-env.js';
import { startServer } from '../../server/start-server.js';
import { parseConnectString } from '../../systems/zookeeper/connect/connect-string.js';
import { surveyEnsemble } from '../../systems/zookeeper/connect/survey.js';
import { until } from '../server/support/ensemble.js';
import { connect, server } from '../server/support/fixtures.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { busyNeighbour, contentsOf, testAt } from './connect-support.js';
import { expectValid, figuresOf } from './support.js';

const settings = { tickTime: 200, maxSessionTimeout: 60_000 };

/** Passes connections on to a server, but hangs up on those whose first bytes `refuses` picks. */
async function gateTo({ port }, refuses) {
  const gate = net.createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', (bytes) => {
      if (refuses(bytes)) return socket.destroy();
      const onward = net
        .connect(port, '127.0.0.1')
        .setNoDelay()
        .on('error', () => socket.destroy());
      onward.write(bytes);
      socket
        .setNoDelay()
        .on('close', () => onward.destroy())
        .pipe(onward)
        .pipe(socket);
    });
  });
  await once(gate.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void gate.close());
  return `127.0.0.1:${gate.address().port}`;
}

test('works in one new subtree of the chroot and removes just that, while a neighbour writes beside it', async () => {
  const node = await server({ settings });
  const owner = await connect(node);
  for (const path of ['/zooquake', '/apps', '/apps/zooquake', '/apps/zooquake-1']) await owner.create(path, 'theirs');
  const before = await contentsOf(node);
  const neighbour = await busyNeighbour(node, '/apps/neighbour');

  const { result, plan, folder } = await testAt(`${node.connectString}/apps`, { workload: 'tree', timeLimitMs: 3000 });
  expect(await neighbour.stop()).toBeGreaterThan(0);
  expectValid(result);
  expect(figuresOf(result, 'order').percentExact).toBeGreaterThanOrEqual(90);
  expect(result.tested).toContain(`${node.connectString}/apps`);
  expect(plan.drive).toMatchObject({ nemeses: [], rate: 100 });
  expect(await contentsOf(node)).toEqual({ ...before, '/apps/neighbour': expect.anything() });

  const history = await readHistory(folder);
  const [{ value: start }] = notesOf(history, 'start');
  expect(start.foreign.subtree).toMatch(/^\/apps\/zooquake-[\da-f]{16}$/);
  expect(start.timing).toMatchObject({ tickMs: 200, minSessionMs: 400, maxSessionMs: 60_000 });
  const tried = Object.values(notesOf(history, 'tally')[0].value.operations).reduce((sum, each) => sum + each.tried, 0);
  const [load, heal] = ['load', 'heal'].map((name) =>
    notesOf(history, 'phase').find(({ value }) => value.name === name),
  );
  expect(tried / ((heal.time - load.time) / 1e9)).toBeLessThan(130);
});

test('Ctrl-C removes the subtree too, with ephemeral nodes and closed ACLs in it', async () => {
  const node = await server({ settings });
  const before = await contentsOf(node);
  const args = ['--connect', node.connectString, '--time-limit', '1h', '--json', '--store', scratchFolder()];
  const running = zooquake(['test', ...args]);
  onTestFinished(() => void running.kill('SIGKILL'));
  const observer = await connect(node);
  const childrenOf = async (path) => (await observer.call('getChildren', { path, watch: false })).reply?.children ?? [];
  await until('the load is under way', async () => {
    const root = `/${(await childrenOf('/')).find((name) => name.startsWith('zooquake-'))}/zooquake`;
    return (await childrenOf(`${root}/tree`)).length > 0 && (await childrenOf(`${root}/session/canaries`)).length > 0;
  });
  running.kill('SIGINT');
  const { exitCode, stdout, stderr } = await running;
  expect(exitCode).toBe(2);
  expect(jsonLines(stdout)).toMatchObject([{ verdict: 'unknown', anomalies: [] }]);
  expect(stderr).not.toContain('may be left');
  expect(await contentsOf(node)).toEqual(before);
});

test('compatibility is valid on our own server, with its replies checked exactly', async () => {
  const { result, folder } = await testAt((await server({ settings })).connectString, {
    workload: 'compatibility',
    timeLimitMs: 3000,
  });
  expectValid(result);
  expect(figuresOf(result, 'order').percentExact).toBeGreaterThanOrEqual(90);
  const { calls } = await readHistory(folder);
  const workers = new Set(
    calls.filter(({ value }) => value.client?.startsWith('worker')).map(({ process }) => process),
  );
  const outcomes = calls.filter(({ process }) => workers.has(process)).map(({ f, error }) => `${f} ${error ?? 'ok'}`);
  expect(outcomes).toEqual(expect.arrayContaining(['multi ok', 'close ok', 'setData NoAuth', 'create NodeExists']));
});

test('a server that answers no four-letter command is asked what it can do, and tested', async () => {
  const address = await gateTo(await server({ settings }), (bytes) => bytes.length === 4);
  const survey = await surveyEnsemble(realEnv(1), parseConnectString(address));
  expect(survey).toMatchObject({ versions: [], capabilities: ['multi', 'multi-read', 'persistent-watches'] });
  expectValid((await testAt(address, { workload: 'bank' })).result);
});

test("a long silence of somebody else's server is a doubt, since it may have had a fault", () => {
  const verdictWith = (foreign) => {
    const note = (index, f, value) => ({ index, time: index * 1e10, kind: 'note', f, value });
    const recovery = { node: 1, serving: false, running: true, waitedMs: 9000 };
    const notes = [
      note(0, 'start', { capabilities: [], nodes: [1], timing: { tickMs: 200 }, foreign }),
      note(1, 'recovery', recovery),
    ];
    return judge({ calls: [], operations: [], faults: [], notes }, [recoveryChecker]).verdict;
  };
  expect([verdictWith(undefined), verdictWith({ subtree: '/zooquake-1' })]).toEqual(['invalid', 'unknown']);
});

describe('is refused, with nothing stored and nothing changed, for', () => {
  async function expectRefusal(connectString, cause, ...nodes) {
    const store = scratchFolder();
    const before = await Promise.all(nodes.map(contentsOf));
    await expect(testAt(connectString, { store })).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringContaining(cause),
    });
    expect(readdirSync(store)).toEqual([]);
    expect(await Promise.all(nodes.map(contentsOf))).toEqual(before);
  }

  test('a server that is down', async () => {
    const [up, down] = [await server(), await startServer()];
    await down.stop();
    await expectRefusal(`${up.connectString},${down.connectString}`, `Cannot reach ${down.connectString}`, up);
  });

  test('a port that gives no session', async () => {
    await expectRefusal(await gateTo({}, () => true), 'gives no session');
  });

  test('the servers of two ensembles', async () => {
    const nodes = [await server(), await server()];
    await expectRefusal(nodes.map(({ connectString }) => connectString).join(), 'does not know a session', ...nodes);
  });

  test('a chroot that does not exist', async () => {
    const node = await server();
    await expectRefusal(`${node.connectString}/missing`, 'The chroot /missing does not exist', node);
  });

  test('a chroot that we may not write in', async () => {
    const node = await server();
    const acl = [{ perms: 1, scheme: 'world', id: 'anyone' }];
    await (await connect(node)).must('create', { path: '/closed', data: Buffer.alloc(0), acl, flags: 0 });
    await expectRefusal(`${node.connectString}/closed`, 'NoAuth', node);
  });
});
