import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { runTest } from '../../runs/run.js';
import { findJava } from '../../systems/zookeeper/targets/java.js';
import { fetchRelease } from '../../systems/zookeeper/targets/maven.js';
import { zookeeperTarget } from '../../systems/zookeeper/targets/zookeeper.js';
import { scratchFolder } from '../support/cli.js';
import { folderOfScripts, setEnvironment } from '../support/environment.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

/** The hosts on which the servers that this process started listen, by TCP or UDP. */
async function listeningHosts() {
  const children = (await execa('ps', ['-o', 'pid=', '--ppid', `${process.pid}`])).stdout.match(/\d+/g);
  const { stdout } = await execa('ss', ['--no-header', '--listening', '--numeric', '--processes', '--tcp', '--udp']);
  const ours = stdout
    .split('\n')
    .filter((line) => [`${process.pid}`, ...children].includes(/pid=(\d+)/.exec(line)?.[1]));
  return ours.map((line) => line.split(/\s+/)[4].replace(/:\d+$/, ''));
}

describe.skipIf(lacksCommands('java', 'mvn', 'cc', 'ss'))('releases', { timeout: 300_000 }, () => {
  it('fetches two at once, with one call of Maven each, and never calls it for them again', async () => {
    const { stdout: maven } = await execa('sh', ['-c', 'command -v mvn']);
    const calls = join(scratchFolder(), 'calls');
    const counting = folderOfScripts({ mvn: `echo >>'${calls}'; exec '${maven}' "$@"` });
    // Mavens that run at once also meet in their local repository, while it lacks the plugin.
    const MAVEN_OPTS = `${process.env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${scratchFolder()}`;
    setEnvironment({ XDG_CACHE_HOME: scratchFolder(), MAVEN_OPTS, PATH: `${counting}:${process.env.PATH}` });
    const fetchAll = () => Promise.all(['3.9.6', '3.4.3', '3.9.6'].map((release) => fetchRelease(release, {})));
    const builds = await fetchAll();
    expect(await fetchAll()).toEqual(builds);
    expect(readFileSync(calls, 'utf8')).toBe('\n\n');
    expect(builds[1].sha256['zookeeper-3.4.3.jar']).toMatch(/^[0-9a-f]{64}$/);
  });

  // One for each set of jars, and for each way of keeping a server behind the proxy.
  it.each(['3.3.6', '3.4.3', '3.5.0', '3.5.10', '3.6.2', '3.9.6'])('%s serves, on loopback alone', async (version) => {
    const target = zookeeperTarget(await fetchRelease(version, {}), { command: (await findJava()).command, args: [] });
    await onStage({ target, nodes: 2 }, async (stage) => {
      const { leader, followers } = await stage.form();
      await stage.must((await stage.session(followers[0])).create('/here'));
      expect(stage.cluster.log(leader).join('\n')).toMatch(/ INFO \S+ - LEADING/);
      const hosts = await listeningHosts();
      // Each node has a port for clients and one for elections, and the leader a third.
      expect(hosts.length).toBeGreaterThanOrEqual(5);
      expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
    });
  });

  it('runs an unpacked distribution with no Maven, at the log level and with the JVM arguments given', async () => {
    const folder = join(scratchFolder(), 'apache zookeeper');
    mkdirSync(join(folder, 'lib'), { recursive: true });
    for (const jar of (await fetchRelease('3.9.6', {})).classpath)
      copyFileSync(jar, join(folder, 'lib', basename(jar)));
    setEnvironment({ PATH: `${folderOfScripts({ mvn: 'exit 1' })}:${process.env.PATH}` });
    const load = { workload: 'register', nemeses: ['none'], nodes: 1, timeLimitMs: 4000, rate: 100 };
    const tuning = { logLevel: 'debug', jvmArgs: ['-Dzookeeper.commitLogCount=777'] };
    const run = await runTest({ target: { kind: 'home', folder }, ...load, ...tuning, store: scratchFolder() });
    expect([run.result.verdict, run.plan.subject.version]).toEqual(['valid', '3.9.6']);
    const log = readFileSync(join(run.folder, 'nodes/n1/server.log'), 'utf8');
    expect([' DEBUG ', 'commitLogCount=777'].filter((text) => !log.includes(text))).toEqual([]);
    expect(run.plan.command).toContain('--jvm-arg=-Dzookeeper.commitLogCount=777 --log-level debug');
  });
});
