import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Preparation } from '../../../harness/system.js';
import { distinct } from '../../../history/collections.js';
import { InputError } from '../../../history/input-error.js';
import { cached, sha256Of } from '../../../runtimes/cache.js';
import type { Build, JvmTargetOptions } from './build.js';
import { nettyFor } from './netty.js';
import { compareVersions, KNOWN_RELEASES, OLDEST_LIVING, publishedVersion, within } from './releases.js';

const INSTALL_MAVEN =
  'Install it (`apt install maven`, `brew install maven`), or give an unpacked release with --zookeeper-home DIR.';

const LISTING_PATIENCE_MS = 15_000;
export const MAVEN_OPTIONS = [
  ...['--batch-mode', '--quiet', '--strict-checksums', '-Dstyle.color=never'],
  // Or Maven would remember a failed download for a day.
  '--update-snapshots',
  // Or Mavens that run at once would share one partial file for each download, and take it from under each other.
  '-Daether.connector.resumeDownloads=false',
];

/** Named one by one: old POMs list artifacts that no longer exist, and newer ones mark needed jars as provided. */
function artifactsOf(release: string): string[] {
  const version = publishedVersion(release);
  const slf4j = within(release, '3.6.0') ? '2.0.13' : '1.7.25';
  const needs: [artifact: string, from: string, until?: string][] = [
    [`org.apache.zookeeper:zookeeper:${version}`, '3.3.0'],
    [`org.apache.zookeeper:zookeeper-jute:${version}`, '3.5.5'],
    ['log4j:log4j:1.2.17', '3.3.0', '3.6.0'],
    [`org.slf4j:slf4j-api:${slf4j}`, '3.4.0'],
    [`org.slf4j:slf4j-simple:${slf4j}`, '3.4.0'],
    ['io.dropwizard.metrics:metrics-core:4.1.12.1', '3.6.0'],
    ['org.xerial.snappy:snappy-java:1.1.10.5', '3.6.0'],
    ['commons-io:commons-io:2.17.0', '3.6.0'],
    ['commons-lang:commons-lang:2.6', '3.6.0', '3.6.3'],
  ];
  return needs.filter(([, from, until]) => within(release, from, until)).map(([artifact]) => artifact);
}

function pomFor(artifacts: string[]): string {
  const items = artifacts.map((artifact) => {
    const [group, name, version] = artifact.split(':');
    return `<artifactItem><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></artifactItem>`;
  });
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>zooquake</groupId><artifactId>jars</artifactId><version>1</version><packaging>pom</packaging>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version>
    <configuration><outputDirectory>.</outputDirectory><artifactItems>${items.join('')}</artifactItems></configuration>
  </plugin></plugins></build>
</project>`;
}

async function download(release: string, artifacts: string[], folder: string, signal?: AbortSignal): Promise<void> {
  const pom = join(folder, 'pom.xml');
  writeFileSync(pom, pomFor(artifacts));
  const result = await execa('mvn', [...MAVEN_OPTIONS, 'dependency:copy'], {
    cwd: folder,
    all: true,
    reject: false,
    cancelSignal: signal,
  });
  signal?.throwIfAborted();
  if (result.code === 'ENOENT') throw new InputError(`Maven is needed to fetch ZooKeeper ${release}.`, INSTALL_MAVEN);
  if (result.failed) {
    const reason = /\[ERROR\] (.*)/.exec(result.all)?.[1] ?? result.all.trim().split('\n')[0];
    throw new InputError(
      `Maven could not fetch ZooKeeper ${release}: ${reason}`,
      KNOWN_RELEASES.includes(release)
        ? 'Check the network and the mirrors in ~/.m2/settings.xml, or use --zookeeper-home DIR.'
        : 'Check that this release exists; `zooquake list releases` shows the known ones.',
    );
  }
  rmSync(pom);
}

/** A release's jars. They are fetched by the user's own Maven, so that their mirrors and proxies apply. */
export async function fetchRelease(
  release: string,
  { signal, progress, needsNetty }: Preparation & Pick<JvmTargetOptions, 'needsNetty'>,
): Promise<Build> {
  const artifacts = [...artifactsOf(release), ...(needsNetty ? nettyFor(release) : [])];
  const name = `${release}-${sha256Of(artifacts.join()).slice(0, 8)}`;
  const fetch = (draft: string): Promise<void> => {
    progress?.(`Fetching ZooKeeper ${release} with Maven`);
    return download(release, artifacts, draft, signal);
  };
  const { folder, sha256 } = await cached({ shelf: 'releases', name, title: `ZooKeeper ${release}` }, fetch, {
    signal,
    progress,
  });
  return {
    name: `ZooKeeper ${release}`,
    version: release,
    classpath: Object.keys(sha256).map((jar) => join(folder, jar)),
    sha256,
  };
}

/** The releases that the user's Maven repository lists, together with those that we know. Offline, it gives only ours. */
export async function listReleases(signal?: AbortSignal): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'zooquake-releases-'));
  try {
    // To look for a parent in a range, Maven fetches the list of versions and needs no plugin. It then finds none.
    const parent =
      '<groupId>org.apache.zookeeper</groupId><artifactId>zookeeper</artifactId><version>[9998,9999]</version>';
    const pom = `<project><modelVersion>4.0.0</modelVersion><parent>${parent}</parent><artifactId>list</artifactId><version>1</version></project>`;
    writeFileSync(join(folder, 'pom.xml'), pom);
    const options = { cwd: folder, reject: false, timeout: LISTING_PATIENCE_MS, cancelSignal: signal };
    await execa('mvn', ['--batch-mode', `-Dmaven.repo.local=${folder}`, 'validate'], options);
    const listed = readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => /maven-metadata-.*\.xml$/.test(name))
      .flatMap((name) => readFileSync(join(folder, name), 'utf8').match(/(?<=<version>)\d+\.\d+\.\d+(?=<)/g) ?? []);
    return distinct([...KNOWN_RELEASES, ...listed.filter((release) => within(release, OLDEST_LIVING))]).sort(
      compareVersions,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives the name and version of the user's Maven. */
export async function findMaven(): Promise<string> {
  const { all = '', code } = await execa('mvn', ['--batch-mode', '--version'], { all: true, reject: false });
  const found = /Apache Maven [\w.-]+/.exec(all)?.[0];
  if (found) return found;
  throw new InputError(
    `\`mvn\` ${code === 'ENOENT' ? 'was not found.' : `does not run: ${all.split('\n')[0]}`}`,
    INSTALL_MAVEN,
  );
}
