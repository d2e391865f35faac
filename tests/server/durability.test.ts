import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CREATE_MODES } from '../../protocol/codes.js';
import { writeMark } from '../../server/core/storage/log-mark.js';
import { scratchFolder } from '../support/cli.js';
import { connect, ensemble, range, server, treeOf } from './support/fixtures.js';
import { OPEN } from './support/wire-client.js';

const filesOf = (folder, kind) =>
  readdirSync(folder)
    .filter((name) => new RegExp(`^${kind}\\.\\d+$`).test(name))
    .map((name) => join(folder, name));

/** Runs a server on the folder while `use` works. */
async function visit(dataDir, use, settings = {}) {
  const running = await server({ dataDir, settings });
  const result = await use(await connect(running), running);
  await running.stop();
  return result;
}

const namesIn = (folder) =>
  visit(folder, async (client) => (await client.must('getChildren', { path: '/' })).children.slice(1));

/** A folder whose one log has a block for each of /a, /b and /c. */
async function threeWrites() {
  const folder = scratchFolder();
  await visit(folder, async (client) => {
    for (const name of 'abc') await client.create(`/${name}`, `data of ${name}`);
  });
  const [log] = filesOf(folder, 'log');
  return { folder, log, bytes: readFileSync(log) };
}

async function withSnapshots(count, settings = {}) {
  const folder = scratchFolder();
  let written = 0;
  const log = (line) => {
    written += line.startsWith('Wrote snapshot');
  };
  const running = await server({ dataDir: folder, settings: { snapCount: 4, ...settings }, log });
  const client = await connect(running);
  while (written < count) await client.create('/n', 'data', CREATE_MODES['persistent-sequential']);
  const tree = await treeOf(client);
  await running.stop();
  return { folder, tree };
}

function flip(path, at) {
  const bytes = readFileSync(path);
  bytes[at] ^= 0x40;
  writeFileSync(path, bytes);
}

describe('a restart', () => {
  test.each([100_000, 3])('keeps nodes, Stats, ACLs and sessions, with snapCount=%d', async (snapCount) => {
    const folder = scratchFolder();
    const before = await visit(
      folder,
      async (client) => {
        await client.create('/é', Buffer.from(range(256)));
        for (const flags of range(4)) await client.create(`/é/${flags}`, 'x', flags);
        await client.must('create', { path: '/null', data: null, acl: [{ ...OPEN[0], perms: 1 }], flags: 0 });
        await client.must('delete', { path: '/é/0', version: 0 });
        await client.set('/é/1', 'y');
        return { tree: await treeOf(client), session: client.session };
      },
      { snapCount },
    );
    await visit(folder, async (client, running) => {
      expect(await treeOf(client)).toEqual(before.tree);
      expect(await client.create('/é/s', '', 2)).toEqual({ path: '/é/s0000000004' });
      await (await connect(running, before.session)).must('closeSession');
      expect(await client.get('/é/1')).toBe('NoNode');
    });
  });

  test('after kill -9 under load keeps every acknowledged write, with snapshots under way', async () => {
    const [node] = (await ensemble(1, { snapCount: '200' })).nodes;
    const acknowledged = [];
    for (const round of range(3)) {
      const client = await connect(node);
      const write = async (worker) => {
        for (let index = 0; ; index++) {
          const name = `${round}-${worker}-${index}`;
          if ((await client.call('create', { path: `/${name}`, data: null, acl: OPEN, flags: 0 })).error) return;
          if (acknowledged.push(name) === 700 * (round + 1)) node.kill();
        }
      };
      await Promise.all(range(30).map(write));
      await node.exited;
      node.start();
      await node.serving();
    }
    const kept = new Set((await (await connect(node)).must('getChildren', { path: '/' })).children);
    expect(acknowledged.length).toBeGreaterThanOrEqual(2100);
    expect(acknowledged.filter((name) => !kept.has(name))).toEqual([]);
  });

  test('finds old files purged, and files that are not ours left alone', async () => {
    const { folder, tree } = await withSnapshots(6);
    writeFileSync(join(folder, 'log.txt'), 'mine');
    writeFileSync(join(folder, 'snapshot.0000000099.tmp'), 'unfinished');
    expect(await visit(folder, (client) => treeOf(client))).toEqual(tree);
    expect(filesOf(folder, 'snapshot').length).toBeLessThanOrEqual(4);
    expect(readdirSync(folder)).not.toContain('log.0000000001');
    expect(readdirSync(folder).filter((name) => /txt|tmp/.test(name))).toEqual(['log.txt']);
  });

  test('opens data of format 1', async () => {
    const folder = scratchFolder();
    cpSync(join(import.meta.dirname, 'fixtures/format-1/data'), folder, { recursive: true });
    const expected = readFileSync(join(import.meta.dirname, 'fixtures/format-1/tree.json'), 'utf8');
    const tree = await visit(folder, (client) => treeOf(client));
    expect(JSON.parse(JSON.stringify(tree, (_, value) => (typeof value === 'bigint' ? String(value) : value)))).toEqual(
      JSON.parse(expected),
    );
  });
});

describe('a torn tail is dropped, and later writes are kept', () => {
  const tears = {
    'cut within its header': (bytes, start) => bytes.subarray(0, start + 5),
    'cut within its content': (bytes, start) => bytes.subarray(0, start + 40),
    'with zeros for its end': (bytes, start) => bytes.fill(0, start + 40),
    'with zeros for its start': (bytes, start) => bytes.fill(0, start, start + 40),
  };
  test.each(Object.keys(tears))('%s', async (tear) => {
    const { folder, log, bytes } = await threeWrites();
    writeFileSync(log, tears[tear](bytes, bytes.lastIndexOf('ZQBK')));
    // A block that a power loss tore was never synced, so the mark stands before it.
    const mark = { number: 1, length: bytes.lastIndexOf('ZQBK') };
    await writeMark({ overwrite: (path, content) => writeFileSync(path, content) }, folder, mark);
    await visit(folder, (client) => client.create('/d'));
    expect(await namesIn(folder)).toEqual(['a', 'b', 'd']);
  });

  test.each([0, 5])('in a new log of %d bytes', async (length) => {
    const { folder, bytes } = await threeWrites();
    writeFileSync(join(folder, 'log.0000000002'), bytes.subarray(0, length));
    await visit(folder, (client) => client.create('/d'));
    expect(await namesIn(folder)).toEqual(['a', 'b', 'c', 'd']);
  });
});

describe('the server does not start, and names the file', () => {
  const start = (dataDir, settings) => server({ dataDir, settings });

  const losses = {
    deleted: (log) => rmSync(log),
    emptied: (log) => writeFileSync(log, ''),
    'cut between two blocks': (log, bytes) => writeFileSync(log, bytes.subarray(0, bytes.lastIndexOf('ZQBK'))),
    'overwritten at its end': (log, bytes) => writeFileSync(log, bytes.fill(7, bytes.lastIndexOf('ZQBK') + 20)),
  };
  test.each(
    Object.keys(losses).flatMap((loss) => [
      [loss, 'yes'],
      [loss, 'no'],
    ]),
  )('when its newest log is %s, with forceSync=%s', async (loss, forceSync) => {
    const { folder } = await threeWrites();
    await visit(folder, (client) => client.create('/d'), { forceSync });
    const log = filesOf(folder, 'log').sort().at(-1);
    losses[loss](log, readFileSync(log));
    await expect(start(folder)).rejects.toThrow(log);
    rmSync(join(folder, 'syncedLog'));
    expect(await namesIn(folder)).toEqual(['a', 'b', 'c']);
  });

  test('when its log is cut after a kill -9', async () => {
    const [node] = (await ensemble(1)).nodes;
    await (await connect(node)).create('/kept');
    await node.kill();
    const [log] = filesOf(node.dataFolder, 'log');
    losses['cut between two blocks'](log, readFileSync(log));
    await expect(start(node.dataFolder)).rejects.toThrow(log);
  });

  test("with any bit flipped before a log's last block", async () => {
    const { folder, log, bytes } = await threeWrites();
    const end = bytes.lastIndexOf('ZQBK');
    writeFileSync(log, bytes.subarray(0, end + 200));
    for (let at = 0; at < end; at += 7) {
      flip(log, at);
      await expect(start(folder), `byte ${at}`).rejects.toThrow(log);
      flip(log, at);
    }
    expect(await namesIn(folder)).toEqual(['a', 'b', 'c']);
  });

  test('with the end of an earlier log damaged, or a log missing', async () => {
    const { folder, log, bytes } = await threeWrites();
    for (const name of 'de') await visit(folder, (client) => client.create(`/${name}`));
    flip(log, bytes.indexOf('data of c'));
    await expect(start(folder)).rejects.toThrow(`${log} is damaged`);
    writeFileSync(log, bytes);
    rmSync(filesOf(folder, 'log')[1]);
    await expect(start(folder)).rejects.toThrow('a later log is missing');
    rmSync(log);
    await expect(start(folder)).rejects.toThrow(
      'log.0000000003 is damaged: the snapshot or log that it follows is missing',
    );
  });

  test('with a damaged snapshot or epoch', async () => {
    const { folder } = await withSnapshots(1);
    for (const path of [filesOf(folder, 'snapshot').at(-1), join(folder, 'currentEpoch')]) {
      const last = statSync(path).size - 1;
      flip(path, last);
      await expect(start(folder)).rejects.toThrow(`${path} is damaged`);
      flip(path, last);
    }
  });

  test('with a later format', async () => {
    const { folder, log, bytes } = await threeWrites();
    bytes.writeInt32BE(2, 8);
    writeFileSync(log, bytes);
    await expect(start(folder)).rejects.toThrow(`${log} has format 2, and this release reads format 1.`);
  });

  test('with a log folder that has changed or is not mounted', async () => {
    const { folder } = await threeWrites();
    const dataLogDir = scratchFolder();
    await expect(start(folder, { dataLogDir })).rejects.toThrow(`${dataLogDir} has no log`);
    for (const log of filesOf(folder, 'log')) cpSync(log, log.replace(folder, dataLogDir));
    expect(await visit(folder, (client) => client.get('/c'), { dataLogDir })).toBe('data of c');
  });

  test("on Apache ZooKeeper's data", async () => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'version-2'));
    await expect(start(folder)).rejects.toThrow(`${folder} holds the data of Apache ZooKeeper`);
  });

  test('on a folder that another server has, by any name', async () => {
    const [dataDir, link] = [scratchFolder(), join(scratchFolder(), 'link')];
    symlinkSync(dataDir, link);
    const first = await start(dataDir);
    await expect(start(link)).rejects.toThrow(`Another server is using ${link}.`);
    await expect(start(scratchFolder(), { dataLogDir: dataDir })).rejects.toThrow('Another server is using');
    await first.stop();
    await start(link);
  });
});
