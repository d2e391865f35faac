import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { runScenario, runTest } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { inspect } from '../../tools/inspect/index.js';
import { scratchFolder } from '../support/cli.js';
import { typesOf, zookeeperWith } from '../support/runs.js';
import { lacksCommands } from '../support/tools.js';

const FILE = fileURLToPath(new URL('fixtures/secured.cfg', import.meta.url));
const target = { kind: 'release', version: '3.9.7' };
const LOAD = { workload: 'set', concurrency: 3, rate: 20, timeLimitMs: 4000 };

function textsUnder(store) {
  const files = readdirSync(store, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
}

describe.skipIf(lacksCommands('java', 'mvn'))('a secured ensemble', { timeout: 600_000 }, () => {
  it('encrypts its traffic, lets in only those with a certificate and a login, and stores no secret', async () => {
    const sent = { client: [], peer: [] };
    /** Keeps what a node itself sends on a connection. */
    const tapped = (socket, kind) => {
      const chunks = [];
      sent[kind].push(chunks);
      const read = (handlers) =>
        socket.read({ ...handlers, data: (bytes) => chunks.push(bytes) && handlers.data(bytes) });
      return {
        ...Object.fromEntries(['write', 'setPaused', 'end', 'reset'].map((f) => [f, socket[f].bind(socket)])),
        read,
      };
    };
    const system = zookeeperWith(({ access, ...rest }) => ({
      ...rest,
      access: {
        entryTo(...args) {
          const enter = access.entryTo(...args);
          return (socket) => enter(tapped(socket, 'client'));
        },
        intercept: (socket) => access.intercept(tapped(socket, 'peer')),
      },
    }));

    const [store, otherStore] = [scratchFolder(), scratchFolder()];
    const seen = {};
    // Comes to the ensemble from outside, as its owner would.
    async function visit({ folder, cluster }) {
      const fileOf = (node, name) => join(folder, `nodes/n${node}`, name);
      const read = (node, name, pattern) => pattern.exec(readFileSync(fileOf(node, name), 'utf8'))[1];
      const connect = cluster.nodes.map((node) => `localhost:${read(node, 'zoo.cfg', /secureClientPort=(\d+)/)}`);
      seen.secrets = [read(1, 'jaas.conf', /password="(\w+)"/), read(1, 'keyStore.pem', /KEY-+\n(.*\n.*)/).slice(70)];
      const login = (password) => {
        const file = join(scratchFolder(), 'logins');
        writeFileSync(file, `sasl:zooquake:${password}\n`);
        return file;
      };
      const files = {
        tlsCa: fileOf(1, 'trustStore.pem'),
        tlsCert: fileOf(1, 'keyStore.pem'),
        authFile: login(seen.secrets[0]),
      };
      const inspectWith = (changes) =>
        inspect({ connect, ...files, ...changes }).then(
          ({ verdict }) => verdict,
          ({ message }) => message,
        );
      const proposals = cluster.links.watch({ type: 'PROPOSAL', operation: 'create' });
      seen.inspections = {
        owner: await inspectWith({}),
        noCertificate: await inspectWith({ tlsCert: undefined }),
        noLogin: await inspectWith({ authFile: undefined }),
        wrongPassword: await inspectWith({ authFile: login('wrong') }),
      };
      const foreign = { ...LOAD, ...files, timeLimitMs: 2000, target: { kind: 'connect', addresses: connect } };
      seen.connected = (await runTest({ ...foreign, store: otherStore })).result;
      seen.proposals = proposals.seen.length;
      return { nodes: [], heal: async () => ({ landed: true, evidence: '' }) };
    }
    const visitor = {
      name: 'visitor',
      summary: '',
      plan: () => ({ durationMs: 60_000 }),
      strike: (_, run) => visit(run),
    };
    const { result } = await runTest({ ...LOAD, target, config: FILE, system, nemeses: [visitor], store });

    expect(result).toMatchObject({ verdict: 'valid', tested: expect.stringContaining('quorum TLS, client SASL') });
    expect(seen.inspections).toEqual({
      owner: 'valid',
      noCertificate: expect.stringMatching(/^TLS with .* failed: .*certificate/),
      noLogin: expect.stringContaining('requires a login'),
      wrongPassword: expect.stringMatching(/^The login to .* failed/),
    });
    expect(seen.connected).toMatchObject({ verdict: 'valid' });
    expect(seen.proposals).toBeGreaterThan(0);
    for (const connections of Object.values(sent)) {
      const streams = connections.map((chunks) => Buffer.concat(chunks)).filter(({ length }) => length > 0);
      expect(Math.max(...streams.map(({ length }) => length))).toBeGreaterThan(2000);
      // Each opens with a record of TLS, and none shows a znode or a login.
      expect(
        streams.filter((bytes) => bytes[1] !== 3 || /\/zooquake|zk-.*sasl|Mode: /.test(bytes.toString('latin1'))),
      ).toEqual([]);
    }
    expect(textsUnder(store).filter((text) => text.includes('PRIVATE-'))).toEqual([]);
    expect(textsUnder(otherStore).filter((text) => seen.secrets.some((secret) => text.includes(secret)))).toEqual([]);
  });

  it('shows a bug that needs packet rules under quorum TLS', async () => {
    const run = await runScenario(await findScenario('ZOOKEEPER-1549'), {
      target,
      settings: { sslQuorum: 'true' },
      store: scratchFolder(),
    });
    expect(run.result.anomalies).toContainEqual(expect.objectContaining({ known: 'ZOOKEEPER-1549' }));
  });

  const roll = (steps) =>
    runTest({
      ...LOAD,
      target,
      nemeses: [],
      roll: steps,
      settings: { tickTime: '400', initLimit: '10' },
      store: scratchFolder(),
    });

  it("moves to quorum TLS by ZooKeeper's steps, and back", async () => {
    const { result } = await roll(['portUnification=true', 'sslQuorum=true', 'portUnification=false']);
    expect(result).toMatchObject({ verdict: 'valid' });
  });

  it('loses the first node that is rolled, if port unification is skipped', async () => {
    const run = await roll(['sslQuorum=true']);
    expect(typesOf(run)).toEqual(['no-recovery']);
    expect(run.result.anomalies[0].step).toBe(`roll node ${run.result.anomalies[0].nodes[0]} to sslQuorum=true`);
  });
});
