import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { readHistory } from '../../history/run-files.js';
import { runTest } from '../../runs/run.js';
import { readConfigFile } from '../../systems/zookeeper/targets/config-file.js';
import { checkJvmArgs, checkSettings } from '../../systems/zookeeper/targets/setting-rules.js';
import { zookeeperTarget } from '../../systems/zookeeper/targets/zookeeper.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { prepareTest } from '../support/runs.js';
import { lacksCommands } from '../support/tools.js';

const FILE = fileURLToPath(new URL('fixtures/zoo.cfg', import.meta.url));
const TEXT = readFileSync(FILE, 'utf8');
/** The fixture's secrets, hosts and folders. */
const PRIVATE = /hunter2|90817263|\.invalid|\/var\/lib\/zookeeper|\/mnt\/fast|\/etc\/zookeeper/;

function saved(content) {
  const file = join(scratchFolder(), 'zoo.cfg');
  writeFileSync(file, content);
  return file;
}

function read(content, settings = {}, isForScenario = false) {
  const { config, members } = readConfigFile({ config: saved(content), settings }, { isForScenario });
  return { settings: config.settings, leftOut: config.leftOut, members };
}

describe("a user's zoo.cfg", () => {
  it('gives its tuning, and says why each other key is left out', () => {
    const { settings, leftOut, members } = read(TEXT);
    expect(settings).toEqual({
      tickTime: '300',
      initLimit: '10',
      syncLimit: '5',
      minSessionTimeout: '600',
      maxSessionTimeout: '6000',
      snapCount: '500',
      'autopurge.snapRetainCount': '5',
      'autopurge.purgeInterval': '1',
      '4lw.commands.whitelist': 'ruok, mntr',
      standaloneEnabled: 'false',
    });
    expect(Object.keys(leftOut)).toHaveLength(15);
    expect(leftOut).toMatchObject({ 'vault.pin': 'it is a secret', dataDir: expect.stringContaining("run's folder") });
    expect(members).toEqual({ voters: 3, observers: 0 });
  });

  it('takes neither the number nor the words of what it does not know', () => {
    const taken = read(`${TEXT}\ndirectory.bindcode=73197\nssl.trustStore.password=one\nMARMOT7 two\n`);
    expect(JSON.stringify(taken)).not.toMatch(/73197|MARMOT7/);
    expect(Object.keys(taken.leftOut)).toEqual(expect.arrayContaining(['directory.bindcode', 'line 28']));
  });

  it.each([
    ['by Windows', `\ufeff${TEXT.replaceAll('\n', '\r\n')}`],
    ['in Latin-1', Buffer.from(TEXT, 'latin1')],
    ['with spaces and colons', TEXT.replace(/^([\w.]+)=(.*)$/gm, '  $1 : $2\t')],
    ['from a web page', TEXT.replace(', ', ',\u00a0')],
    ['with a continued line, and a key set twice', `tickTime=9\n${TEXT.replace('ruok, ', 'ruok, \\\n   ')}`],
  ])('reads the same when saved %s', (_, content) => expect(read(content)).toEqual(read(TEXT)));

  it('drops no line unnamed', () => {
    const { settings, leftOut } = read(`${TEXT.replace('-digest=', '\nhunter2==')}preAllocSize=\nforceSync\n`);
    expect(settings).toEqual(read(TEXT).settings);
    expect(leftOut).toMatchObject({ preAllocSize: 'it has no value', forceSync: 'it has no value' });
    expect(Object.keys(leftOut)).toContain('line 18');
    expect(JSON.stringify(leftOut)).not.toMatch(PRIVATE);
  });

  it('goes without TLS and SASL on our own server, and says so', () => {
    const sasl = 'authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider';
    const { settings, leftOut } = read(`${TEXT}sslQuorum=TRUE\nsessionRequireClientSASLAuth=true\n${sasl}\n`);
    expect(settings).toEqual(read(TEXT).settings);
    expect(leftOut.sslQuorum).toContain('without quorum TLS');
    expect(leftOut['authProvider.1']).toContain('without client SASL');
  });

  it('is refused where an unseen character would make ZooKeeper read another key', () => {
    expect(() => read(`\ufeff${TEXT.replace(/^#.*\n/, '')}`)).toThrow(/tickTime on line 1 .* byte-order mark/);
    expect(() => read(TEXT.replace('snapCount=', 'snapCount\u00a0='))).toThrow(/snapCount on line 9 .* no-break/);
  });

  it.each([
    ['quorum.auth.enableSasl=true\nweight.1=0', /asks for quorums .* \(weight\.1\)/],
    ['server.1=', /server\.1 is empty/],
    ['Server.4=d:1:2', /would ignore Server\.4/],
    ['snapCount=500 # tuned', /comment after snapCount/],
    ['sslQuorum="false"', /quotes .* sslQuorum/],
    ['ticktime=2000', /would ignore ticktime/],
    ['tickTime=2,000', /tickTime in .* is "2,000"/],
    ['syncLimit=0', /syncLimit in .* is "0"/],
  ])('is refused with %j', (lines, cause) => expect(() => read(`${TEXT}${lines}\n`)).toThrow(cause));

  it('is refused if it is no zoo.cfg, not UTF-8, too large or not there', () => {
    expect(() => read('log4j.rootLogger=INFO')).toThrow('sets none of tickTime');
    expect(() => read(Buffer.from(`\ufeff${TEXT}`, 'utf16le'))).toThrow('UTF-16');
    expect(() => read(TEXT.repeat(2000))).toThrow('larger than 1 MB');
    expect(() => readConfigFile({ config: 'none.cfg' }, {})).toThrow(expect.objectContaining({ name: 'InputError' }));
  });

  it("has ZooKeeper's defaults where it is silent, which follow --set; a scenario keeps its own timing", () => {
    expect(read('syncLimit=2').settings).toMatchObject({ tickTime: '3000', maxSessionTimeout: '60000' });
    expect(read(TEXT, { tickTime: '100' }).settings).toMatchObject({ tickTime: '100', maxSessionTimeout: '2000' });
    const forScenario = read(TEXT, {}, true);
    expect([forScenario.settings.tickTime, forScenario.settings.snapCount]).toEqual([undefined, '500']);
  });

  it('gives the size of the ensemble, unless --nodes does', async () => {
    const five = `${TEXT}server.4=d:1:2\nserver.5=e:1:2\n`;
    expect(read(`${five}server.6=f:1:2:observer;2181`).members).toEqual({ voters: 5, observers: 1 });
    const sizes = [undefined, 1].map(async (nodes) => (await prepareTest({ config: saved(five), nodes })).plan.nodes);
    expect(await Promise.all(sizes)).toEqual([5, 1]);
  });

  it('must have the limits of an ensemble, which --set can give', () => {
    const text = TEXT.replace(/^(init|sync)Limit.*/gm, '');
    expect(() => read(text)).toThrow('does not set initLimit or syncLimit');
    expect(read(text, { initLimit: '4', syncLimit: '2' }).settings).toMatchObject({ initLimit: '4' });
  });

  it('scales the faults and the length of a run with its tick', async () => {
    const config = saved(TEXT.replace('tickTime=300', 'tickTime=2000'));
    const load = { workload: 'ephemeral', nemeses: ['partition', 'pause', 'kill'], rate: 10, seed: 1 };
    const { folder, plan, result } = await runTest({ config, runtime: 'simulation', ...load, store: scratchFolder() });
    expect([result.verdict, plan.drive.timeLimitMs]).toEqual(['valid', 300_000]);
    const { faults, notes } = await readHistory(folder);
    expect(faults.find(({ f }) => f === 'partition').value.durationMs).toBeGreaterThan(5 * 2000);
    expect(new Set(notes.filter(({ value }) => value.role === 'leader').map(({ value }) => value.node)).size).not.toBe(
      1,
    );
  });

  it.skipIf(lacksCommands('java', 'mvn'))('runs on ZooKeeper, and nothing private reaches the store', async () => {
    const store = scratchFolder();
    const load = '--nodes 1 --workload register --nemesis none --time-limit 2s --rate 100 --log-level DEBUG'.split(' ');
    const { stdout, stderr } = await zooquake([
      'test',
      '--zookeeper',
      '3.9.6',
      '--config',
      FILE,
      '--json',
      '--store',
      store,
      ...load,
    ]);
    const [result] = jsonLines(stdout);
    expect(result).toMatchObject({ verdict: 'valid', replaced: expect.arrayContaining(['dataDir', 'server.1']) });
    expect(result.command).toContain(`--config ${FILE}`);
    expect(readFileSync(join(result.run, 'nodes/n1/server.log'), 'utf8')).toContain('tickTime 300');
    expect(readFileSync(result.report, 'utf8')).toContain('vault.pin: it is a secret');

    const files = readdirSync(store, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map(({ name }) => name)).toEqual(expect.arrayContaining(['plan.json', 'zoo.cfg', 'server.log']));
    for (const { parentPath, name } of files)
      expect(readFileSync(join(parentPath, name), 'latin1'), name).not.toMatch(PRIVATE);
    expect(stdout + stderr).not.toMatch(PRIVATE);
  });
});

describe('settings and JVM arguments that are given by name', () => {
  const messageOf = (refuse) => {
    try {
      refuse();
    } catch (error) {
      return error.message;
    }
  };

  it.each([
    ['-Dzookeeper.DigestAuthenticationProvider.superDigest=super:hunter2', /superDigest looks like a secret/],
    ['-Djavax.net.ssl.keyStorePassword=hunter2', /keyStorePassword looks like a secret/],
    ['-javaagent:apm.jar=service=zk,api_key=hunter2', /api_key looks like a secret/],
    ['-Dproxy=http://me:hunter2@proxy.invalid', /password in -Dproxy/],
    ['-Djava.security.auth.login.config=/etc/zookeeper/jaas.conf', /JAAS file is never opened/],
    ['-Djava.security.krb5.conf=/etc/krb5.conf', /Kerberos/],
    ['-Dzookeeper.sslQuorum=true', /would ignore -D/],
    ['-Dzookeeper.admin.enableServer=true', /another listener/],
    ['Xmx1g', /not an option/],
  ])('refuse %s, and repeat no secret', (arg, cause) => {
    const message = messageOf(() => checkJvmArgs([arg]));
    expect(message).toMatch(cause);
    expect(message).not.toMatch(PRIVATE);
  });

  it.each(['syncLimit=-1', 'tickTime=abc', 'minSessionTimeout=999999', 'syncEnabled=on'])('refuse %s', async (pair) => {
    const { exitCode, stderr } = await zooquake(['test', '--set', pair], { cwd: scratchFolder() });
    expect([exitCode, stderr]).toEqual([254, expect.stringContaining(`error: ${pair.split('=')[0]} `)]);
  });

  it('win over our defaults', () => {
    const build = { name: '', version: '3.9.6', classpath: [], sha256: {} };
    const listen = { client: { host: '127.0.0.1', port: 1 } };
    const zooCfgWith = (args) =>
      zookeeperTarget(build, { command: 'java', args }).launch({ id: 1, listen, peers: [], settings: {} }).files[
        'zoo.cfg'
      ];
    expect(zooCfgWith([])).toContain('preAllocSize=1024');
    expect(zooCfgWith(['-Dzookeeper.preAllocSize=65536'])).not.toContain('preAllocSize');
  });

  it('refuse a secret or a folder, and take their look-alikes', () => {
    expect(messageOf(() => checkSettings({ 'ssl.keyStore.password': 'hunter2' }))).toMatch(
      /^ssl\S+ looks like a secret/,
    );
    expect(messageOf(() => checkSettings({ dataLogDir: '/mnt' }))).toMatch(/dataLogDir cannot be changed/);
    expect(messageOf(() => checkSettings({ connectionMaxTokens: '9', connectionTokenFillTime: '1' }))).toBeUndefined();
    expect(messageOf(() => checkJvmArgs(['-Xmx1g', '-XX:+UseG1GC', '-Djute.maxbuffer=4000000']))).toBeUndefined();
  });
});

it('--version prints that of the package', async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  expect(await zooquake(['--version'])).toMatchObject({ exitCode: 0, stdout: version });
});
