import { describe, expect, it } from 'vitest';
import { findJava } from '../../systems/zookeeper/targets/java.js';
import { fetchRelease } from '../../systems/zookeeper/targets/maven.js';
import { KNOWN_RELEASES, parseRelease, publishedVersion } from '../../systems/zookeeper/targets/releases.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { folderOfScripts, setEnvironment } from '../support/environment.js';
import { lacksCommands } from '../support/tools.js';

const refusal = (message, nextStep) => ({
  name: 'InputError',
  message: expect.stringMatching(message),
  nextStep: expect.stringMatching(nextStep),
});

describe('a release', () => {
  it('is understood as people spell it', () => {
    const spellings = ['3.5.3', 'v3.5.3', ' 3.5.3-beta\n'];
    expect(spellings.map(parseRelease)).toEqual(['3.5.3', '3.5.3', '3.5.3']);
    expect(['3.5.2', '3.5.4', '3.5.5'].map(publishedVersion)).toEqual(['3.5.2-alpha', '3.5.4-beta', '3.5.5']);
    expect([...KNOWN_RELEASES, '3.10.0'].map(parseRelease)).toEqual([...KNOWN_RELEASES, '3.10.0']);
  });

  it.each(['3.9', '3.2.2', '3.4.15', 'latest', '3.9.6</version>', ''])('is not %j', (text) => {
    expect(() => parseRelease(text)).toThrow('is not a release');
  });
});

describe('a tool that is missing or broken is named in one line', () => {
  const withOnly = (scripts) =>
    setEnvironment({ PATH: folderOfScripts(scripts), JAVA_HOME: '', XDG_CACHE_HOME: scratchFolder() });

  it('Maven', async () => {
    withOnly({});
    await expect(fetchRelease('3.9.6', {})).rejects.toMatchObject(refusal(/^Maven is needed/, /--zookeeper-home/));
  });

  it("Maven's network, or a release that does not exist", async () => {
    withOnly({ mvn: 'echo "[ERROR] Could not transfer artifact"; echo "[ERROR] See the help"; exit 1' });
    const cause = /^Maven could not fetch ZooKeeper [\d.]+: Could not transfer artifact$/;
    await expect(fetchRelease('3.9.6', {})).rejects.toMatchObject(refusal(cause, /mirrors/));
    await expect(fetchRelease('3.9.66', {})).rejects.toMatchObject(refusal(cause, /release exists/));
  });

  it('Java', async () => {
    withOnly({ java: 'echo "No runtime present"; echo "Visit our site"; exit 1' });
    await expect(findJava()).rejects.toMatchObject(refusal(/`java` does not run: No runtime present\.$/, /Install/));
    setEnvironment({ JAVA_HOME: '/no/such/jdk' });
    await expect(findJava()).rejects.toMatchObject(refusal(/`\/no\/such\/jdk\/bin\/java` was not found/, /JAVA_HOME/));
  });
});

describe('doctor', () => {
  it('says what is missing, for what, and how to get it', async () => {
    const env = { PATH: scratchFolder(), JAVA_HOME: '', CC: '', XDG_CACHE_HOME: scratchFolder() };
    const { exitCode, stdout } = await zooquake(['doctor'], { env });
    expect(stdout).toMatch(/^ok +node /m);
    expect(stdout).toMatch(/^missing +java .*\n +Needed for --zookeeper.*\n +Install Java/m);
    expect(stdout).toMatch(/^missing +maven .*\n +Needed for .*\n.*apt install maven/m);
    expect(stdout).toMatch(/^missing +shim .*\n +Needed for clock, disk and membership faults/m);
    expect(exitCode).toBe(0);
  });

  it.skipIf(lacksCommands('java', 'mvn', 'cc'))('finds what is there', async () => {
    const { stdout } = await zooquake(['doctor', '--json']);
    expect(Object.fromEntries(jsonLines(stdout).map(({ name, found }) => [name, found]))).toMatchObject({
      java: expect.stringMatching(/^Java \d/),
      maven: expect.stringMatching(/^Apache Maven \d/),
      shim: expect.stringContaining('builds and loads'),
    });
  });
});
