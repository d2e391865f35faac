// Configuration files and installations as operators have them, on real ZooKeeper.
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { readConfigFile } from '../../systems/zookeeper/targets/config-file.js';
import { fetchRelease } from '../../systems/zookeeper/targets/maven.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacks, lacksCommands } from '../support/tools.js';

const LIMITS = 'tickTime=200\ninitLimit=15\nsyncLimit=10\n';
const member = (id, rest = '') => `server.${id}=127.0.0.1:${2880 + id}:${3880 + id}${rest}\n`;
const THREE = member(1) + member(2) + member(3);

async function briefly(...args) {
  const load = '--nodes 1 --workload register --nemesis none --time-limit 1s --rate 100 --json'.split(' ');
  const { stdout, stderr } = await zooquake(['test', ...args, ...load, '--store', scratchFolder()]);
  const [result] = jsonLines(stdout);
  expect(result?.verdict, stdout + stderr).toBe('valid');
  return { ...result, log: readFileSync(join(result.run, 'nodes/n1/server.log'), 'utf8') };
}

describe.skipIf(lacksCommands('java', 'javac', 'mvn'))('on ZooKeeper', { timeout: 180_000 }, () => {
  it("a zoo.cfg is refused just when ZooKeeper's own parser refuses it", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'myid'), '1');
    const base = `dataDir=${folder}\nclientPort=2181\n`;
    const changes = [
      ...['', 'tickTime=', 'tickTime=0', 'tickTime=+20', 'tickTime=2e3', 'initLimit=0', 'syncLimit=2147483648'],
      ...['clientPort=65536', 'clientPort=x', 'maxClientCnxns=', 'maxClientCnxns=-1', 'snapCount=', 'snapCount=x'],
      ...['minSessionTimeout=4000', 'minSessionTimeout=4001', 'maxSessionTimeout=399', 'maxSessionTimeout=-1'],
      ...['electionAlg=3', 'electionAlg=1', 'peerType=Observer', 'peerType=voter', 'standaloneEnabled=no'],
      ...['reconfigEnabled=FALSE', 'syncEnabled=1', 'quorumListenOnAllIPs=', 'autopurge.snapRetainCount=three'],
      ...['autopurge.purgeInterval=', 'secureClientPortAddress=127.0.0.1', 'dynamicConfigFile=/none'],
      ...['quorum.auth.enableSasl=true', 'quorum.auth.learnerRequireSasl=true', 'server.x=127.0.0.1:1:2'],
      ...['', ':1', ':1:1', ':1:2:voter', ':1:65536', ':1:2 # old', ':1:2;x', ':1:2|127.0.0.2:1:2'].map(
        (rest) => `server.4=127.0.0.1${rest}`,
      ),
      ...[':OBSERVER', ':participant;2182', ';127.0.0.1:2182', ';', ':'].map((rest) => member(4, rest)),
      ...['server.4=', 'server.4=[::1]:1:2;[::1]:3'],
    ];
    const texts = [
      ...changes.map((change) => base + LIMITS + THREE + change),
      ...['', LIMITS].flatMap((limits) =>
        ['', 'standaloneEnabled=false\n'].flatMap((mode) =>
          ['', member(1), member(1) + member(2, ':observer'), THREE].map((members) => base + limits + mode + members),
        ),
      ),
      `${LIMITS}clientPort=2181`,
      `dataDir=${folder}\nclientPortAddress=127.0.0.1`,
    ];
    const files = texts.map((_, at) => join(folder, `${at}.cfg`));
    for (const [at, file] of files.entries()) writeFileSync(file, texts[at]);

    const { classpath } = await fetchRelease('3.9.6', {});
    const parser = join(import.meta.dirname, 'fixtures/ParseConfig.java');
    const { stdout } = await execa('java', ['-cp', classpath.join(delimiter), parser, ...files]);
    const ours = files.map((config) => {
      try {
        return readConfigFile({ config }, {}) && 'taken';
      } catch (error) {
        return error.name === 'InputError' ? 'refused' : error;
      }
    });
    const labelled = (answers) => answers.map((answer, at) => `${answer} ${JSON.stringify(texts[at])}`);
    expect(labelled(ours)).toEqual(labelled(stdout.split('\n')));
    expect(new Set(ours)).toEqual(new Set(['taken', 'refused']));
  });

  it('a secured quorum of one on Netty runs as that, although its file names no provider for SASL', async () => {
    const config = join(scratchFolder(), 'zoo.cfg');
    const netty = 'serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory';
    const secured = 'secureClientPort=2281\nsslQuorum=true\nsessionRequireClientSASLAuth=true';
    writeFileSync(config, `${LIMITS}dataDir=/d\nstandaloneEnabled=false\n${member(1, ';2181')}${netty}\n${secured}`);
    const { log, tested } = await briefly('--zookeeper', '3.9.6', '--config', config);
    expect(log).toMatch(/Using \S+NettyServerCnxnFactory.*LEADING/s);
    expect(tested).toContain('client TLS, quorum TLS, client SASL, required SASL logins');
  });

  it("a flat folder of jars runs, as Kafka's is", async () => {
    const folder = scratchFolder();
    for (const jar of (await fetchRelease('3.9.6', {})).classpath) cpSync(jar, join(folder, basename(jar)));
    expect((await briefly('--zookeeper-home', folder)).tested).toContain('ZooKeeper 3.9.6');
  });

  it.skipIf(lacks("Debian's zookeeper", existsSync('/usr/share/zookeeper')))(
    "Debian's installation runs, and logs",
    async () => expect((await briefly('--zookeeper-home', '/usr/share/zookeeper')).log).toContain('zookeeper.version='),
  );
});
