import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readHome } from '../../systems/zookeeper/targets/home.js';
import { scratchFolder } from '../support/cli.js';

function homeWith(...files) {
  const home = join(scratchFolder(), 'my zookeeper');
  mkdirSync(home);
  for (const file of files) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), file);
  }
  return home;
}

describe('--zookeeper-home', () => {
  const target = 'zookeeper-server/target';

  it.each([
    ['a distribution', '3.9.6', ['lib/zookeeper-3.9.6.jar', 'lib/netty.jar', 'lib/zookeeper-jute-3.9.6.jar'], []],
    ['an old distribution', '3.4.14', ['zookeeper-3.4.14.jar', 'lib/log4j.jar'], ['zookeeper-3.4.14.jar.asc']],
    [
      'a tree built by Maven',
      '3.10.0-SNAPSHOT',
      [`${target}/classes`, `${target}/zookeeper-3.10.0-SNAPSHOT.jar`, `${target}/lib/slf4j.jar`],
      ['tests', 'sources', 'osgi'].map((kind) => `${target}/zookeeper-3.10.0-SNAPSHOT-${kind}.jar`),
    ],
    ...['', 'libs/', 'share/java/kafka/'].map((at) => [
      `Kafka's jars in ./${at}`,
      '3.8.4',
      ['zookeeper-3.8.4.jar', 'metrics-core-4.1.12.1.jar', 'zookeeper-jute-3.8.4.jar'].map((jar) => at + jar),
      [],
    ]),
    [
      "Debian's jars, among those of other packages",
      '3.8.0',
      ['zookeeper-3.8.0.jar', 'slf4j-api.jar', 'slf4j-simple.jar', 'zookeeper-jute.jar'],
      ['zookeeper.jar', 'slf4j-nop.jar', 'slf4j-api-1.7.32.jar', 'maven3-core.jar'],
    ],
    ['a tree built by Ant', '3.4.6', ['build/classes', 'build/zookeeper-3.4.6.jar', 'build/lib/log4j.jar'], []],
  ])('reads %s', (_, version, classpath, others) => {
    const home = homeWith(...classpath.map((path) => path.replace(/classes$/, 'classes/A.class')), ...others);
    const build = readHome(home);
    expect([build.version, build.classpath.map((path) => relative(home, path))]).toEqual([version, classpath]);
    expect(Object.keys(build.sha256)).toEqual(classpath);
  });

  it('records another hash once a class was compiled again', () => {
    const home = homeWith(`${target}/zookeeper-3.9.6.jar`, `${target}/classes/org/A.class`);
    const before = readHome(home).sha256;
    writeFileSync(join(home, target, 'classes/org/A.class'), 'patched');
    expect(readHome(home).sha256).not.toEqual(before);
  });

  it.each([
    [['pom.xml', 'zookeeper-server/pom.xml'], /holds no zookeeper-VERSION\.jar/],
    [['lib/zookeeper-3.8.6.jar', 'lib/zookeeper-3.9.6.jar'], /holds both/],
    [['zookeeper-3.2.2.jar'], /holds ZooKeeper 3\.2\.2/],
  ])('refuses %j', (files, cause) => expect(() => readHome(homeWith(...files))).toThrow(cause));

  it('refuses a folder that is not there, and an archive', () => {
    expect(() => readHome(join(homeWith(), 'none'))).toThrow("Cannot read ZooKeeper's folder");
    expect(() => readHome(join(homeWith('zk.tar.gz'), 'zk.tar.gz'))).toThrow("Cannot read ZooKeeper's folder");
  });
});
