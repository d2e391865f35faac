// Clients that we did not write, each across the death of the leader.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { execa, execaSync } from 'execa';
import zookeeper from 'node-zookeeper-client';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CREATE_MODES } from '../../protocol/codes.js';
import { cached, sha256Of } from '../../runtimes/cache.js';
import { fetchRelease } from '../../systems/zookeeper/targets/maven.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacks, lacksCommands } from '../support/tools.js';
import { until } from './support/ensemble.js';
import { byRole, connect, ensemble, logged } from './support/fixtures.js';

const fixture = (name) => join(import.meta.dirname, 'fixtures/clients', name);

async function killLeader(running) {
  const [leader, ...others] = await byRole(running);
  for (const node of others) node.log = '';
  await leader.kill();
  for (const node of others) await logged(node, /Serving as/);
  return others;
}

function start(command, args) {
  const child = execa(command, args, { reject: false, all: true });
  const program = { child, output: '', hasEnded: false };
  child.all.on('data', (bytes) => {
    program.output += bytes;
  });
  child.then(() => {
    program.hasEnded = true;
  });
  program.prints = async (pattern) => {
    await until(`it prints ${pattern}`, () => program.hasEnded || pattern.test(program.output)).catch(() => {});
    expect(program.output).toMatch(pattern);
  };
  onTestFinished(() => child.kill('SIGKILL'));
  return program;
}

/** The program prints "ready", and goes on when it is sent a line. Gives the lines that it prints after that. */
async function acrossLeaderKill(command, args) {
  const running = await ensemble(3);
  const { child, prints } = start(command, [...args, running.connectString]);
  await prints(/^ready$/m);
  await killLeader(running);
  child.stdin.write('\n');
  const { exitCode, stdout, stderr } = await child;
  expect(exitCode, stderr).toBe(0);
  return stdout.split('\n').slice(1);
}

test('node-zookeeper-client keeps its session, its ephemeral and its watch', async () => {
  const running = await ensemble(3);
  const client = zookeeper.createClient(running.connectString, { sessionTimeout: 30_000, spinDelay: 50 });
  const call = (method, ...args) => promisify(client[method]).call(client, ...args);
  onTestFinished(() => client.close());
  client.connect();
  await once(client, 'connected');

  await call('mkdirp', '/app/members');
  const member = await call('create', '/app/members/m', Buffer.from('me'), zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL);
  expect(member).toBe('/app/members/m0000000000');
  const transaction = client.transaction().check('/app').create('/app/config', Buffer.from('old'));
  await promisify(transaction.commit).call(transaction);
  const events = [];
  await call('getData', '/app/config', (event) => events.push(`${event.name} ${event.path}`));

  const reconnected = once(client, 'connected');
  const [survivor] = await killLeader(running);
  await reconnected;
  await (await connect(survivor)).set('/app/config', 'new');
  await until('the watch fires', () => events.length > 0);
  expect(events).toEqual(['NODE_DATA_CHANGED /app/config']);
  expect(String(await call('getData', '/app/config'))).toBe('new');
  expect((await call('exists', member)).ephemeralOwner).toEqual(client.getSessionId());
  await expect(call('remove', '/app')).rejects.toMatchObject({ name: 'NOT_EMPTY' });
});

const python = ['python3', '/usr/bin/python3'].find(
  (command) => !execaSync(command, ['-c', 'import kazoo'], { reject: false }).failed,
);

test.skipIf(lacks('kazoo', python))("kazoo's lock, election and queue", async () => {
  expect(await acrossLeaderKill(python, [fixture('recipes.py')])).toEqual([
    'same sessions: True',
    "lock: ['ann', 'bob'] False",
    "lock: ['bob'] True",
    "leaders: ['ann']",
    "leaders: ['ann', 'bob']",
    'queue: abc',
  ]);
});

describe('four-letter commands', () => {
  test.skipIf(lacks('Go', !execaSync('go', ['version'], { reject: false }).failed))(
    'are parsed by go-zookeeper',
    { timeout: 180_000 },
    async () => {
      const program = join(scratchFolder(), 'flw');
      await execa('go', ['build', '-buildvcs=false', '-o', program], { cwd: fixture('flw') });
      const nodes = await byRole(await ensemble(3));
      const client = await connect(nodes[0]);
      await client.create('/a');
      const { stdout } = await execa(
        program,
        nodes.map(({ port }) => `127.0.0.1:${port}`),
      );
      const { srvr, cons, ...rest } = JSON.parse(stdout);
      expect(rest).toEqual({ parsed: true, ruok: [true, true, true] });
      // Its modes are 1 for a leader and 2 for a follower.
      expect(srvr.map(({ Mode }) => Mode)).toEqual([1, 2, 2]);
      expect(srvr[0]).toMatchObject({ Version: '3.9.0-zooquake', NodeCount: 5, Connections: 1, Counter: 2 });
      expect(cons[0].Clients).toMatchObject([{ Queued: 0, Addr: expect.stringMatching(/^127\.0\.0\.1:\d+$/) }]);
      expect(cons[0].Clients[0].Lzxid).toBe(srvr[0].Epoch * 2 ** 32 + 2);
    },
  );

  test.skipIf(lacks('kazoo', python))('are parsed by kazoo, and by inspect', async () => {
    const running = await ensemble(3);
    await (await connect((await byRole(running))[1])).create('/held', '', CREATE_MODES.ephemeral);
    const script = `import sys, kazoo.client
client = kazoo.client.KazooClient(sys.argv[1])
client.start(30)
print(client.server_version(), client.command(b'isro'))`;
    expect((await execa(python, ['-c', script, running.connectString])).stdout).toBe('(3, 9, 0) rw');
    const { stdout } = await zooquake(['inspect', '--connect', running.connectString, '--json']);
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid', doubts: [] }]);
  });
});

describe.skipIf(lacksCommands('java', 'javac', 'mvn'))('in Java', () => {
  let options;

  beforeAll(async () => {
    const pom = fixture('pom.xml');
    const slot = { shelf: 'clients', name: sha256Of(readFileSync(pom)).slice(0, 8), title: 'Curator' };
    const { folder } = await cached(slot, (draft) =>
      execa('mvn', ['--batch-mode', '--quiet', '--file', pom, `-DoutputDirectory=${draft}`, 'dependency:copy']),
    );
    const classpath = [...(await fetchRelease('3.9.6', {})).classpath, join(folder, '*')].join(delimiter);
    options = ['-XX:TieredStopAtLevel=1', '-Dorg.slf4j.simpleLogger.defaultLogLevel=error', '-cp', classpath];
  });

  test("Curator's LeaderLatch, InterProcessMutex and CuratorCache", async () => {
    expect(await acrossLeaderKill('java', [...options, fixture('Recipes.java')])).toEqual([
      'latch: [ann, false]',
      'latch: bob',
      'mutex: false',
      'mutex: true',
      'cache: after',
    ]);
  });

  test("ZooKeeper's command-line client", async () => {
    const running = await ensemble(3);
    const program = start('java', [...options, 'org.apache.zookeeper.ZooKeeperMain', '-server', running.connectString]);
    const type = (line, pattern) => {
      program.output = '';
      program.child.stdin.write(`${line}\n`);
      return program.prints(pattern);
    };
    await program.prints(/state:SyncConnected/);
    await type('create /app old', /^Created \/app$/m);
    await type('create -e -s /app/member', /^Created \/app\/member0000000000$/m);
    await type('create -c /box', /^Created \/box$/m);
    await type('create -t 3600000 /brief', /^Created \/brief$/m);
    await type('addauth digest ann:secret\ncreate /private x auth::crwda', /^Created \/private$/m);
    await type('addWatch /app\nget -s /app', /^old$.*^numChildren = 1$/ms);

    await killLeader(running);
    await program.prints(/state:SyncConnected/);
    await type('set /app/member0000000000 new', /type:NodeDataChanged path:\/app\/member0000000000/);
    await type('getEphemerals', /^\[\/app\/member0000000000\]$/m);
    await type('getAcl /private', /^'digest,'ann:\S{28}\n: cdrwa$/m);
    await type('sync /', /^Sync is OK$/m);
    await type('delete /app', /^Node not empty: \/app$/m);
    await type('deleteall /app\nls /', /^\[box, brief, private, zookeeper\]$/m);
  });
});
