import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { askDirectly } from '../../harness/probe.js';
import { Recorder } from '../../harness/recorder.js';
import { notesOf } from '../../history/history.js';
import { ProxyNet } from '../../runtimes/proxy/proxy-net.js';
import { realEnv } from '../../runtimes/real-env.js';
import { tlsEntry, tlsInterception } from '../../runtimes/tls.js';
import { decodersFor } from '../../systems/zookeeper/decoders.js';
import { issueCertificates } from '../../systems/zookeeper/security/authority.js';
import { Credentials } from '../../systems/zookeeper/security/credentials.js';
import { answerChallenge } from '../../systems/zookeeper/security/digest-md5.js';
import { featuresIn } from '../../systems/zookeeper/security/features.js';
import { RunKeys } from '../../systems/zookeeper/security/run-keys.js';
import { readConfigFile } from '../../systems/zookeeper/targets/config-file.js';
import { zookeeperTarget } from '../../systems/zookeeper/targets/zookeeper.js';
import { scratchFolder } from '../support/cli.js';
import { prepareTest, simulate } from '../support/runs.js';

const FILE = fileURLToPath(new URL('fixtures/secured.cfg', import.meta.url));
const ours = await issueCertificates([], 'ec');
const strangers = await issueCertificates([], 'ec');
const env = realEnv(1);

function saved(content) {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, content);
  return file;
}

/** A server that answers the first bytes that it gets, and says whether they came by TLS. */
async function echo(keys) {
  const answer = (socket) =>
    socket.on('error', () => {}).once('data', (bytes) => socket.end(`${socket.encrypted ? 'TLS' : 'plain'} ${bytes}`));
  const server = keys ? tls.createServer({ ...keys, requestCert: true }, answer) : net.createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { host: '127.0.0.1', port: server.address().port };
}

describe('a secured zoo.cfg', () => {
  const read = (target) => readConfigFile({ config: FILE, target }, { isForScenario: false }).config;
  const targetOf = async (version, settings) =>
    (await RunKeys.make([settings], {})).securing(
      zookeeperTarget({ name: version, version, classpath: ['netty.jar'], sha256: {} }, { command: 'java', args: [] }),
    );

  it('keeps its switches on ZooKeeper, and none of its stores or passwords', async () => {
    const { settings, leftOut } = read({ kind: 'release', version: '3.9.7' });
    expect(featuresIn(settings)).toEqual([
      'client TLS',
      'quorum TLS',
      'client SASL',
      'quorum SASL',
      'enforced authentication',
    ]);
    expect(settings).toMatchObject({ 'ssl.clientAuth': 'need', 'ssl.quorum.protocol': 'TLSv1.2' });
    expect(leftOut['ssl.keyStore.location']).toContain('throwaway authority');
    const listen = { client: { host: '127.0.0.1', port: 9 } };
    const launch = (await targetOf('3.9.7', settings)).launch({ id: 1, folder: '/n1', listen, peers: [], settings });
    expect(launch.files['zoo.cfg'].match(/^\w*clientPort.*/gim).sort()).toEqual([
      'secureClientPort=9',
      'secureClientPortAddress=127.0.0.1',
    ]);
    expect(JSON.stringify([launch, leftOut])).not.toContain('PRIVATE-');
  });

  it('goes without them on our own server, and says so', () => {
    const { settings, leftOut } = read({ kind: 'builtin' });
    expect(featuresIn(settings)).toEqual([]);
    expect(leftOut.sslQuorum).toContain('goes without quorum TLS');
  });

  it('is refused where its keys would be ignored', async () => {
    const settings = { sslQuorum: 'true' };
    await expect(prepareTest({ settings })).rejects.toThrow('only ZooKeeper itself');
    const old = await targetOf('3.4.14', settings);
    expect(() => old.timing(settings)).toThrow('quorum TLS, which 3.4.14 lacks');
    await expect(prepareTest({ settings: { 'ssl.keyStore.location': '/k' } })).rejects.toThrow('never opened');
  });

  it('is refused with all that is wrong at once, Kerberos by name', () => {
    const config = saved('tickTime=x\nsnapCount=5 # few\nserver.1=a\nquorum.auth.kerberos.servicePrincipal=zk/_HOST\n');
    expect(() => readConfigFile({ config }, {})).toThrow(
      /^5 things .* \(1\) tickTime .* \(2\) .* snapCount .* \(3\) .* Kerberos .* \(4\) .* server.1 .* \(5\) .* dataDir/,
    );
  });
});

describe('the proxy between nodes', () => {
  const node = { ca: ours.ca, ...ours.node };

  it.each([
    [true, true, 'TLS hello'],
    [false, false, 'plain hello'],
    [true, false, ''],
    [false, true, ''],
  ])('with TLS %s at the dialler and %s at the listener, gives %j', async (dials, listens, answer) => {
    const proxy = new ProxyNet({ env, recorder: new Recorder(env.clock, () => {}), intercept: tlsInterception(node) });
    onTestFinished(() => proxy.close());
    proxy.route(2, { quorum: await echo(listens && node) });
    const enter = dials ? tlsEntry({ ...node, host: '127.0.0.1' }) : undefined;
    // The second handshake resumes the session of the first.
    for (const _ of [1, 2])
      expect(await askDirectly(env, await proxy.address(1, 2, 'quorum'), 'hello', 20_000, enter)).toBe(answer);
  });

  it('reads the packets that follow a SASL login, however they are split', () => {
    const login = Buffer.from(`5f2435013501edcc0000000000000002abcd`, 'hex');
    const ping = Buffer.from(`00000005${'00'.repeat(8)}ffffffffffffffff`, 'hex');
    const [decode] = decodersFor('quorum', { readsPeerPackets: true });
    const pieces = [...Buffer.concat([login, login, ping])].flatMap((byte) => decode(Buffer.of(byte)));
    expect(pieces.map(({ content }) => content.type)).toEqual(['SASL', 'SASL', 'PING']);
  });
});

describe("a user's credentials", () => {
  async function askWith(files, host = '127.0.0.1') {
    const address = await echo({ ca: ours.ca, ...ours.node });
    const refusals = [];
    const enter = new Credentials(files).entryTo({ ...address, host }, {}, ({ message }) => refusals.push(message));
    return [await askDirectly(env, address, 'srvr', 20_000, enter), ...refusals].join('');
  }
  const own = () => ({ tlsCa: saved(ours.ca), tlsCert: saved(ours.client.cert), tlsKey: saved(ours.client.key) });

  it('are read from one file or two, as any editor or openssl saves them', async () => {
    const both = `\ufeffBag Attributes\n${ours.client.key}subject=CN\n${ours.client.cert}`.replaceAll('\n', '\r\n');
    expect(await askWith(own())).toBe('TLS srvr');
    expect(await askWith({ tlsCa: saved(`\ufeff${ours.ca}`), tlsCert: saved(both) })).toBe('TLS srvr');
  });

  it('verify the authority and the name of a server', async () => {
    expect(await askWith({ ...own(), tlsCa: saved(strangers.ca) })).toMatch(/^TLS with .* failed/);
    expect(await askWith(own(), 'other.invalid')).toMatch(/^TLS with .* failed: .*other.invalid/);
  });

  it.each([
    [() => ({ ...own(), tlsKey: saved(strangers.client.key) }), 'is not that of'],
    [() => ({ ...own(), tlsKey: undefined }), 'holds no private key'],
    [() => ({ ...own(), tlsCa: undefined }), 'needs --tls-ca'],
    [() => ({ tlsCa: saved(Buffer.from('feedfeed00000002', 'hex')) }), 'holds no certificate in PEM'],
    [() => ({ authFile: saved('kerberos:me@REALM') }), 'asks for Kerberos'],
    [() => ({ authFile: saved('sasl:me') }), 'is not an identity'],
  ])('are refused with their cause (%#)', (files, cause) => expect(() => new Credentials(files())).toThrow(cause));

  it('go with --connect alone', () => expect(prepareTest({ tlsCa: 'ca.pem' })).rejects.toThrow('is for the ensemble'));

  it('answer the example of RFC 2831', () => {
    const { response, proof } = answerChallenge(
      'realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8',
      { user: 'chris', password: 'secret' },
      { uri: 'imap/elwood.innosoft.com', cnonce: 'OA6MHXh6VqTrRk' },
    );
    expect(response).toContain('response=d388dad90d4bbd760a152321f2143af7');
    expect(proof).toBe('rspauth=ea40f60335c427b5527b84dbabcdfffd');
  });
});

describe('a roll of the configuration', () => {
  it('takes each node through each step, and back', async () => {
    const roll = [
      'forceSync=yes, syncLimit=30',
      saved('tickTime=100\ninitLimit=15\nsyncLimit=10\nmaxSessionTimeout=120000'),
    ];
    const test = { workload: 'set', nemeses: ['kill'], concurrency: 3, rate: 20, timeLimitMs: 3000 };
    const { history, result, plan } = await simulate({ ...test, settings: { tickTime: '100' }, roll });
    const steps = notesOf(history, 'step').flatMap(({ value }) =>
      value.node ? value.name.replace(/node \d /, '') : [],
    );
    const changes = ['syncLimit=30, forceSync=yes', 'syncLimit=10, no forceSync'];
    const expected = [
      ...changes.map((each) => `roll to ${each}`),
      ...changes.toReversed().map((each) => `roll back from ${each}`),
    ];
    expect(steps).toEqual(expected.flatMap((step) => [step, step, step]));
    expect(result.verdict).toBe('valid');
    expect(notesOf(history, 'start')[0].value.timing.syncLimit).toBe(30);
    expect(plan.command).toContain(`--roll 'forceSync=yes, syncLimit=30' --roll ${roll[1]}`);
  });

  it.each([
    ['tickTime=300', 'cannot change tickTime'],
    ['syncLimit=10', 'changes nothing'],
    ['dataDir=/x', 'cannot be changed'],
    ['ssl.keyStore.password=x', 'looks like a secret'],
    ['none.cfg', 'Cannot read none.cfg'],
  ])('refuses %s', (step, cause) => expect(prepareTest({ roll: [step] })).rejects.toThrow(cause));
});
