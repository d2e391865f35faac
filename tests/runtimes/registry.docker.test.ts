// Pulls, from a real registry on loopback.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { archiveOf } from '../../runtimes/container/archive.js';
import { containerRelease, imageTarget } from '../../systems/zookeeper/targets/images.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { setEnvironment } from '../support/environment.js';
import { lacks, lacksCommands } from '../support/tools.js';
import { docker } from './docker.js';

/** Only that engine is sure to share our loopback, and to lack the tags that these tests must pull. */
const lacksOwnEngine = lacks('.ci/with-docker', Boolean(process.env.ZOOQUAKE_DOCKER_WORK));

describe.skipIf(lacksOwnEngine || lacksCommands('docker-registry'))('with a registry', { timeout: 240_000 }, () => {
  const HOST = '127.0.0.1:5000';
  const mirrored = { TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX: `${HOST}/mirror/` };
  let folder;
  let registry;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'zooquake-registry-'));
    const config = { version: '0.1', http: { addr: HOST }, storage: { filesystem: { rootdirectory: folder } } };
    writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
    registry = execa('docker-registry', ['serve', join(folder, 'config.yml')], { reject: false });
    while (!(await fetch(`http://${HOST}/v2/`).catch(() => undefined))) await new Promise((go) => setTimeout(go, 100));
  });
  afterAll(async () => {
    registry.kill('SIGKILL');
    await registry;
    rmSync(folder, { recursive: true });
  });

  async function moveToRegistry(name) {
    await docker('push', name);
    await docker('rmi', name);
  }

  it("a pull that fails midway gives the engine's words, and nothing is tested in the image's place", async () => {
    const [noise, name] = [join(scratchFolder(), 'noise'), `${HOST}/mirror/zookeeper:3.8.5`];
    writeFileSync(noise, randomBytes(100_000));
    await execa('docker', ['import', '-', name], { input: await archiveOf([{ from: noise, to: '/noise' }]) });
    await moveToRegistry(name);
    const files = readdirSync(folder, { recursive: true }).map((file) => join(folder, file));
    const layer = files.find((file) => statSync(file).size > 100_000);
    writeFileSync(layer, Buffer.alloc(statSync(layer).size));

    setEnvironment(mirrored);
    await expect(containerRelease('3.8.5', { jvmArgs: [] })).rejects.toThrow(
      /zookeeper:3\.8\.5 cannot be pulled: .*(verification failed|digest)/i,
    );
  });

  it('a tag that is missing falls back on jars for a release, which is said, and is refused for --image', async () => {
    setEnvironment(mirrored);
    const said = [];
    const options = { jvmArgs: [], progress: (line) => said.push(line) };
    const { subject } = await containerRelease('3.8.6', options);
    expect(subject.name).toBe('ZooKeeper 3.8.6 on the image eclipse-temurin:17-jre');
    expect(said).toContainEqual(expect.stringContaining('The registry has no zookeeper:3.8.6'));
    await expect(imageTarget('zookeeper:3.8.6', options)).rejects.toThrow(/cannot be pulled: .*manifest/);
  });

  it("an old release is pulled by a mirror's prefix, and runs", async () => {
    await docker('tag', 'zookeeper:3.4.14', `${HOST}/mirror/old-zookeeper:1`);
    await moveToRegistry(`${HOST}/mirror/old-zookeeper:1`);
    const args = 'test --image old-zookeeper:1 --nodes 1 --workload register --nemesis none --time-limit 1s --json';
    const { stdout, stderr } = await zooquake([...args.split(' '), '--store', scratchFolder()], { env: mirrored });
    expect(stderr.match(/Pulling the image .*/g)).toEqual([`Pulling the image ${HOST}/mirror/old-zookeeper:1`]);
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid', tested: expect.stringContaining('3.4.14') }]);
  });
});
