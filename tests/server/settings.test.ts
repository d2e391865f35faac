import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { setupOf } from '../../server/shell/settings.js';
import { readSettings } from '../../server/shell/text-files.js';
import { CLI, scratchFolder, zooquake } from '../support/cli.js';
import { ask, until } from './support/ensemble.js';
import { connect, server } from './support/fixtures.js';

const CLEAN = `# The length of a tick
tickTime=2000
initLimit=10
syncLimit=5
dataDir=DATA
clientPort=2181
server.1=one.example:2888:3888
server.2=127.0.0.1:2889:3889
server.3=[::1]:2890:3890
`;

function write(text, { myid = '2\n', encoding = 'utf8' } = {}) {
  const folder = scratchFolder();
  if (myid !== null) writeFileSync(join(folder, 'myid'), myid);
  writeFileSync(join(folder, 'zoo.cfg'), text.replaceAll('DATA', folder), encoding);
  return { folder, file: join(folder, 'zoo.cfg') };
}

function read(text, options) {
  const { folder, file } = write(text, options);
  const warnings = [];
  const { config, ...rest } = setupOf(readSettings(file), (line) => warnings.push(line));
  const [dataFolder, logFolder] = [config.dataFolder, config.logFolder].map((path) => path.replace(folder, 'DATA'));
  return { ...config, ...rest, dataFolder, logFolder, warnings };
}

describe('zoo.cfg', () => {
  test("gives ZooKeeper's defaults, and loopback for clients", () => {
    expect(read(CLEAN)).toMatchObject({
      ...{ id: 2, dataFolder: 'DATA', logFolder: 'DATA', forceSync: true, maxConnectionsPerAddress: 60, warnings: [] },
      ...{ tickMs: 2000, initLimitMs: 20_000, syncLimitMs: 10_000, minSessionMs: 4000, maxSessionMs: 40_000 },
      client: { host: '127.0.0.1', port: 2181 },
      member: { quorum: { host: '127.0.0.1', port: 2889 }, election: { host: '127.0.0.1', port: 3889 } },
    });
    expect([...read(CLEAN).peers].map(([id, { quorum }]) => [id, quorum.host])).toEqual([
      [1, 'one.example'],
      [3, '::1'],
    ]);
  });

  test.each([
    ['Windows line ends', CLEAN.replaceAll('\n', '\r\n'), { myid: '2\r\n' }],
    ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['byte-order marks', `\ufeff${CLEAN.replace(/^#.*\n/, '')}`, { myid: '\ufeff2' }],
    ['spaces everywhere', CLEAN.replace(/^(.*?)=(.*)$/gm, '  $1 =\t$2  \n'), { myid: ' 2 \n\n' }],
    ['no-break spaces', CLEAN.replaceAll('=', '\u00a0=\u00a0')],
    ['colons', CLEAN.replaceAll('=', ': ')],
    ['a Latin-1 comment', `# réglages\n${CLEAN}`, { encoding: 'latin1' }],
    ['a key given twice', `tickTime=1\n${CLEAN}`],
    ['a closing slash', CLEAN.replace('DATA', 'DATA/')],
    ['the port in the server line', CLEAN.replace('clientPort=2181\n', '').replace('3889', '3889:participant;2181')],
    ['defaults spelled out', `${CLEAN}minSessionTimeout=-1\ndataLogDir=\nadmin.enableServer=false\nsslQuorum=false`],
    ['a mistyped forceSync', `${CLEAN}forceSync=false`],
  ])('reads the same with %s', (_, text, options) => {
    expect(read(text, options)).toEqual(read(CLEAN));
  });

  test('takes its members from a dynamic file', () => {
    const dynamic = write(`${CLEAN.slice(CLEAN.indexOf('server.1'))}version=100000000`).file;
    expect(read(`${CLEAN.slice(0, CLEAN.indexOf('server.1'))}dynamicConfigFile=${dynamic}`)).toEqual(read(CLEAN));
  });

  test('listens beyond loopback only where it names an address', () => {
    expect(read(`${CLEAN}clientPortAddress=0.0.0.0`).client.host).toBe('0.0.0.0');
    expect(read(CLEAN.replace('3889', '3889;[::]:2181')).client.host).toBe('::');
    expect(read(`${CLEAN}quorumListenOnAllIPs=true`).member.election.host).toBe('0.0.0.0');
  });

  test('gets one warning for all that is ignored', () => {
    expect(read(`${CLEAN}tickTim=5\nleaderServes=no\nskipACL=yes\nreconfigEnabled=true`).warnings).toEqual([
      'Ignoring settings that this server does not have: tickTim, leaderServes, skipACL, reconfigEnabled.',
    ]);
  });

  test('can name a folder with a # in it', () => {
    expect(read(`${CLEAN}dataLogDir=DATA/log \\#1`).logFolder).toBe('DATA/log #1');
  });

  test.each([
    ['secureClientPort=2281', 'secureClientPort asks for TLS'],
    ['sslQuorum=true', 'sslQuorum asks for TLS'],
    ['ssl.keyStore.location=/keys', 'asks for TLS'],
    ['authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider', 'asks for SASL'],
    ['quorum.auth.enableSasl=true', 'asks for SASL'],
    ['enforce.auth.enabled=true', 'enforced authentication'],
    ['peerType=observer', 'asks for observers'],
    ['group.1=1:2:3', 'weighted quorums'],
    ['server.4=four:2888:3888:observer', 'server.4 is "four:2888:3888:observer"'],
    ['server.4=four:2888:99999', 'A port of server.4 is "99999"'],
    ['server.x=four:2888:3888', 'The id in server.x'],
    ['Server.4=four:2888:3888', 'Server.4 is not a setting: capitals matter.'],
    ['datalogdir=/fast', 'datalogdir is not a setting'],
    ['tickTime=2s', 'tickTime is "2s"'],
    ['tickTime=2,000', 'tickTime is "2,000"'],
    ['tickTime=2000 # ms', 'tickTime is "2000 # ms"'],
    ['tickTime=0', 'not a whole number from 1'],
    ['minSessionTimeout=50000', 'is longer than the longest'],
    ['clientPort=', 'has no clientPort'],
    ['dataDir=', 'has no dataDir'],
    ['dataDir="/var/zk"', 'would be part of the name'],
    ['dataLogDir=/var/zk # fast disk', 'would be part of the name'],
    ['dataLogDir=~/zk', 'would be part of the name'],
    ['dataLogDir=$HOME/zk', 'would be part of the name'],
  ])('is refused with %s', (line, message) => {
    expect(() => read(`${CLEAN}${line}`)).toThrow(message);
  });

  test.each(
    [
      [CLEAN, { myid: null }, /Cannot read .*myid: ENOENT/],
      [CLEAN, { myid: '' }, /myid is ""/],
      [CLEAN, { myid: 'server.2' }, /myid is "server.2"/],
      [CLEAN, { myid: '4' }, /myid says 4, and there is no server.4/],
      [CLEAN, { encoding: 'utf16le' }, /may be UTF-16/],
      [`${CLEAN}dataLogDir=/données`, { encoding: 'latin1' }, /dataLogDir in .* is not UTF-8/],
      [CLEAN + '#'.repeat(2 ** 20), {}, /larger than 1 MB/],
    ].map((row) => row.toReversed()),
  )('is refused with %s', (message, options, text) => {
    expect(() => read(text, options)).toThrow(message);
  });
});

describe('zooquake server', () => {
  test('serves until it is signalled, and then exits with 0', async () => {
    const child = execa(process.execPath, [CLI, 'server', write('dataDir=DATA\nclientPort=0').file], { reject: false });
    onTestFinished(() => child.kill('SIGKILL'));
    let log = '';
    child.stderr.on('data', (bytes) => {
      log += bytes;
    });
    const [, port] = await until('it serves', () => /clients on 127\.0\.0\.1:(\d+).*Serving as standalone/s.exec(log));
    await (await connect({ port })).create('/n');
    child.kill('SIGTERM');
    expect((await child).exitCode).toBe(0);
  });

  test('exits with 254 and the cause if its port is taken', async () => {
    const { port } = await server();
    const { exitCode, stderr } = await zooquake(['server', write(`dataDir=DATA\nclientPort=${port}`).file]);
    expect(stderr).toContain(`Cannot listen on 127.0.0.1:${port}: EADDRINUSE.`);
    expect(exitCode).toBe(254);
  });
});

test('startServer() frees its port and removes its own folder when it stops, and no other', async () => {
  const script = `
    import { readdirSync } from 'node:fs';
    import { startServer } from 'zooquake';
    const running = await startServer();
    console.log(running.connectString.replace(running.port, 'PORT'), readdirSync(process.env.TMPDIR).length);
    await running.stop();
    console.log(readdirSync(process.env.TMPDIR).length);`;
  // The process ends only if no socket or timer is left.
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script], {
    env: { TMPDIR: scratchFolder() },
  });
  expect(stdout).toBe('127.0.0.1:PORT 1\n0');

  const dataDir = scratchFolder();
  const running = await server({ dataDir });
  await running.stop();
  expect(await ask(running.port, 'ruok')).toBe('');
  expect(existsSync(join(dataDir, 'currentEpoch'))).toBe(true);
});
