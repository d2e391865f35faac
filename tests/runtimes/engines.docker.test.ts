// Engines and hosts that we do not have, feigned as far as zooquake can tell them apart.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Engine } from '../../runtimes/container/engine.js';
import { imageTarget } from '../../systems/zookeeper/targets/images.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksDocker, NODE_IMAGE } from './docker.js';

describe.skipIf(lacksDocker())('other engines and hosts', { timeout: 120_000 }, () => {
  it("snap's Docker is spared no-new-privileges, and still grants no capability", async () => {
    const snap = new Engine((await Engine.connect()).docker, {
      DockerRootDir: '/var/snap/docker/common/var-lib-docker',
    });
    const { output } = await snap.run(await snap.image(NODE_IMAGE), ['cat', '/proc/self/status']);
    expect(output).toMatch(/^CapBnd:\s+0+$.*^NoNewPrivs:\s+0$/ms);
  });

  it('inside a container, zooquake asks the engine for no network and no image of Alpine', async () => {
    const preload = join(scratchFolder(), 'in-container.cjs');
    writeFileSync(
      preload,
      `const fs = require('fs'), { existsSync } = fs, http = require('http'), { ClientRequest } = http, { end } = ClientRequest.prototype;
      fs.existsSync = (path) => path === '/.dockerenv' || existsSync(path);
      ClientRequest.prototype.end = function (...args) { console.error(this.path); return end.apply(this, args); };`,
    );
    const { stdout, stderr } = await zooquake(['doctor', '--json'], { env: { NODE_OPTIONS: `--require ${preload}` } });
    expect(jsonLines(stdout)).toContainEqual(expect.objectContaining({ name: 'docker', ok: true }));
    expect(stderr).toContain('/containers/create');
    expect(stderr).not.toMatch(/networks|alpine|images\/create/);
  });

  it('Windows is told the true cause', async () => {
    const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
    onTestFinished(() => platform.mockRestore());
    await expect(imageTarget('zookeeper:3.9.6', { jvmArgs: [] })).rejects.toMatchObject({
      nextStep: expect.stringContaining('WSL 2'),
    });
  });

  it("an image's JVM is told not to look for cgroups", async () => {
    const target = await imageTarget('zookeeper:3.9.6', { jvmArgs: [] });
    const listen = { client: { host: '127.0.0.1', port: 1 } };
    expect(target.launch({ id: 1, listen, peers: [], settings: {} }).args).toContain('-XX:-UseContainerSupport');
  });
});
