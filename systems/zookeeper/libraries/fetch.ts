// Fetches a release of a client library into our cache, with the user's own Maven or pip, and builds our program on it.

import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Preparation } from '../../../harness/system.js';
import type { Launch } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import { type CacheEntry, cached, sha256Of, writableCache } from '../../../runtimes/cache.js';
import { findJava, JAVA_ENVIRONMENT } from '../targets/java.js';
import { MAVEN_OPTIONS } from '../targets/maven.js';
import { publishedVersion } from '../targets/releases.js';
import type { LibraryRelease } from './libraries.js';
import { nameOf } from './libraries.js';

export type ContenderLaunch = Pick<Launch, 'command' | 'args' | 'env'>;

interface Tool {
  command: string;
  /** What to do if it is missing. */
  install: string;
}

const MAVEN = { command: 'mvn', install: 'Install Maven (`apt install maven`, `brew install maven`).' };
const PYTHON = {
  command: 'python3',
  install: 'Install Python 3 with pip (`apt install python3-pip`, `brew install python`).',
};
const INSTALL_JDK =
  'Install a JDK (`apt install default-jdk-headless`, `brew install openjdk`), or set JAVA_HOME to one.';

const sourceOf = (name: string): string => createRequire(import.meta.url).resolve(`#contenders/${name}`);
const filesOf = ({ folder, sha256 }: CacheEntry): string[] => Object.keys(sha256).map((name) => join(folder, name));

/** A failure is an InputError, whose message names the `task`, such as "fetch kazoo@2.9.0". */
async function runTool(
  { command, install }: Tool,
  args: string[],
  { task, nextStep, cwd, signal }: { task: string; nextStep: string; cwd?: string; signal?: AbortSignal },
): Promise<void> {
  const result = await execa(command, args, { cwd, all: true, reject: false, cancelSignal: signal });
  signal?.throwIfAborted();
  if (result.code === 'ENOENT')
    throw new InputError(`\`${command}\` is needed to ${task}, and was not found.`, install);
  if (!result.failed) return;
  const output = result.all?.trim() || result.shortMessage || '';
  const reason = /(?:\[ERROR\]|ERROR:|error:) (.*)/.exec(output)?.[1] ?? output.split('\n').at(-1);
  throw new InputError(
    `\`${command}\` could not ${task}: ${reason}`,
    /No module named pip/.test(output) ? install : nextStep,
  );
}

function fetchInto(
  release: LibraryRelease,
  preparation: Preparation,
  download: (folder: string) => [Tool, string[]],
): Promise<CacheEntry> {
  const title = nameOf(release);
  const nextStep = release.library.versions.includes(release.version)
    ? 'Check the network, and the mirrors in your Maven or pip settings.'
    : 'Check that this version exists; `zooquake list clients` shows the known ones.';
  const build = async (cwd: string): Promise<void> => {
    preparation.progress?.(`Fetching ${title}`);
    await runTool(...download(cwd), { task: `fetch ${title}`, nextStep, cwd, signal: preparation.signal });
    rmSync(join(cwd, 'pom.xml'), { force: true });
  };
  return cached({ shelf: 'clients', name: title, title }, build, preparation);
}

/** Logging is ours to choose, and old POMs of ZooKeeper list artifacts that no longer exist. */
const LEFT_OUT = ['ch.qos.logback:*', 'org.slf4j:*', 'log4j:*', 'jline:*', 'io.netty:netty-tcnative-boringssl-static'];

function pomFor({ library, version }: LibraryRelease): string {
  const coordinates = (artifact: string): string => {
    const [group, name, release] = artifact.split(':');
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId>${release ? `<version>${release}</version>` : ''}`;
  };
  const subject =
    library.name === 'curator'
      ? `org.apache.curator:curator-recipes:${version}`
      : `org.apache.zookeeper:zookeeper:${publishedVersion(version)}`;
  const exclusions = LEFT_OUT.map((artifact) => `<exclusion>${coordinates(artifact)}</exclusion>`).join('');
  return `<project>
  <modelVersion>4.0.0</modelVersion>${coordinates('zooquake:client:1')}<packaging>pom</packaging>
  <dependencies>
    <dependency>${coordinates(subject)}<exclusions>${exclusions}</exclusions></dependency>
    <dependency>${coordinates('org.slf4j:slf4j-simple:1.7.36')}</dependency>
  </dependencies>
</project>`;
}

/** The library's jars, with those that its own POM asks for. */
export async function fetchJars(release: LibraryRelease, preparation: Preparation = {}): Promise<string[]> {
  const entry = await fetchInto(release, preparation, (folder) => {
    writeFileSync(join(folder, 'pom.xml'), pomFor(release));
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
    const repository = `-Dmaven.repo.local=${join(writableCache(), 'maven')}`;
    return [MAVEN, [...MAVEN_OPTIONS, repository, goal, '-DincludeScope=runtime', '-DoutputDirectory=.']];
  });
  return filesOf(entry);
}

async function javaContender(release: LibraryRelease, preparation: Preparation): Promise<ContenderLaunch> {
  const java = await findJava();
  const jars = await fetchJars(release, preparation);
  const main = release.library.name === 'curator' ? 'CuratorContender' : 'ZooKeeperContender';
  const sources = ['Contender', main].map((name) => sourceOf(`${name}.java`));
  const task = `compile our program for ${nameOf(release)}`;
  // Java 8 keeps its runtime in a folder of the JDK.
  const javac = { command: join(dirname(java.command).replace(/\/jre\/bin$/, '/bin'), 'javac'), install: INSTALL_JDK };
  const stamp = sha256Of([java.version, ...sources.map((file) => readFileSync(file, 'utf8'))].join()).slice(0, 16);
  const { folder } = await cached(
    { shelf: 'clients', name: `${nameOf(release)}-${stamp}`, title: `our program for ${nameOf(release)}` },
    (draft) =>
      runTool(javac, ['-proc:none', '-nowarn', '-cp', jars.join(delimiter), '-d', draft, ...sources], {
        task,
        nextStep: 'Choose another version: this one lacks something that the program uses.',
        signal: preparation.signal,
      }),
    preparation,
  );
  const options = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData'];
  const logging = ['-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-Dzookeeper.sasl.client=false'];
  const args = [...options, ...logging, '-cp', [folder, ...jars].join(delimiter), main];
  return { command: java.command, args, env: JAVA_ENVIRONMENT };
}

/** Python imports from wheels as they are, so nothing is installed. */
async function kazooContender(release: LibraryRelease, preparation: Preparation): Promise<ContenderLaunch> {
  const pip = [
    '-m',
    'pip',
    'download',
    '--quiet',
    '--no-cache-dir',
    '--disable-pip-version-check',
    '--only-binary=:all:',
  ];
  const wheels = filesOf(await fetchInto(release, preparation, () => [PYTHON, [...pip, `kazoo==${release.version}`]]));
  const isolated = ['-I', '-S', '-B', '-c'];
  const prelude = `import runpy, sys; sys.path[:0] = sys.argv[2:]`;
  const script = sourceOf('kazoo_contender.py');
  await runTool(PYTHON, [...isolated, `${prelude}; import kazoo.client`, script, ...wheels], {
    task: `import ${nameOf(release)}`,
    nextStep: 'Put a Python that this version supports first on the PATH.',
    signal: preparation.signal,
  });
  const args = [...isolated, `${prelude}; runpy.run_path(sys.argv[1])`, script, ...wheels];
  return { command: PYTHON.command, args, env: {} };
}

/** How to start one contender on this release. */
export function prepareContender(release: LibraryRelease, preparation: Preparation): Promise<ContenderLaunch> {
  return (release.library.name === 'kazoo' ? kazooContender : javaContender)(release, preparation);
}
