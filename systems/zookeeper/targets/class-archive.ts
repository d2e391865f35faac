import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { askDirectly } from '../../../harness/probe.js';
import type { Preparation } from '../../../harness/system.js';
import type { Launch } from '../../../harness/target.js';
import { Time } from '../../../harness/time.js';
import { cached, keepNewest, sha256Of } from '../../../runtimes/cache.js';
import { nodeFolder } from '../../../runtimes/node-folder.js';
import { openProcessRuntime } from '../../../runtimes/process.js';
import { realEnv } from '../../../runtimes/real-env.js';
import { DEFAULT_SETTINGS } from '../settings.js';
import type { Build } from './build.js';
import { JAVA_ENVIRONMENT, type Java } from './java.js';
import { zookeeperTarget } from './zookeeper.js';

const ARCHIVE = 'classes.jsa';
const CLASS_LIST = 'classes.txt';
const START_PATIENCE_MS = 20_000;
const POLL_MS = 100;
const IDS = [1, 2];
/** Each has 20 MB, and a nightly job brings a new build each time. A server whose archive has gone only starts later. */
const ARCHIVES_OF_A_VERSION = 4;

const keyOf = (facts: unknown): string => sha256Of(JSON.stringify(facts)).slice(0, 16);

/** Runs a leader and a follower until they serve, and lists the classes that they loaded. Undefined if they do not. */
async function listLoadedClasses(
  build: Build,
  java: Java,
  folder: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const target = zookeeperTarget(build, { command: java.command, args: [`-XX:DumpLoadedClassList=${CLASS_LIST}`] });
  const env = realEnv(0);
  const time = new Time(env.clock, signal ?? new AbortController().signal);
  const runtime = await openProcessRuntime({ folder, clock: env.clock, abilities: [] });
  try {
    const places = await Promise.all(IDS.map(async (id) => ({ id, ...(await runtime.place(id)) })));
    const starts = places.map((place) => {
      const peers = places.filter((other) => other !== place).map(({ id, listen }) => ({ id, ...listen }));
      return runtime.start(place.id, target.launch?.({ ...place, peers, settings: DEFAULT_SETTINGS }) as Launch);
    });
    const nodes = await Promise.all(starts);
    let hasFailed = false;
    void Promise.race(nodes.map((node) => node.ended)).then(() => {
      hasFailed = true;
    });
    const isOver = await time.poll({ everyMs: POLL_MS, withinMs: START_PATIENCE_MS }, async () => {
      const roles = nodes.map(({ dial }) =>
        target.probe((text) => askDirectly(env, dial.client, text, START_PATIENCE_MS)),
      );
      return hasFailed || !(await Promise.all(roles)).includes('none');
    });
    if (!isOver || hasFailed) return undefined;
  } finally {
    await runtime.close();
  }
  const lists = IDS.map((id) => join(nodeFolder(folder, id), CLASS_LIST)).filter((list) => existsSync(list));
  // The last line may be torn, and the numbers that newer Javas give to classes hold within one list only.
  const lines = lists.flatMap((list) => readFileSync(list, 'utf8').split('\n').slice(0, -1));
  return [...new Set(lines.map((line) => line.replace(/ id: \d+$/, '')))].map((line) => `${line}\n`).join('');
}

/** The classes that any build of this version loads, near enough. */
async function classListOf(build: Build, java: Java, preparation: Preparation): Promise<string | undefined> {
  const make = async (draft: string): Promise<void> => {
    preparation.progress?.(`Preparing ${build.name} for quick starts`);
    const scratch = join(draft, 'ensemble');
    const list = await listLoadedClasses(build, java, scratch, preparation.signal);
    if (list) writeFileSync(join(draft, CLASS_LIST), list);
    rmSync(scratch, { recursive: true });
  };
  const slot = { shelf: 'class-lists', name: `${build.version}-${keyOf(java)}`, title: build.name };
  const { folder, sha256 } = await cached(slot, make, preparation);
  if (CLASS_LIST in sha256) return join(folder, CLASS_LIST);
  // The next build of this version may be one that works.
  rmSync(folder, { recursive: true, force: true });
  return undefined;
}

/**
 * JVM options that load a build's classes from an archive, already parsed and verified, which saves about half of a
 * start. The archive is made once for each build and Java; if this Java cannot make one, there are no options.
 */
export async function classArchiveOptions(build: Build, java: Java, preparation: Preparation): Promise<string[]> {
  if (!java.archivesClasses) return [];
  const { signal } = preparation;
  // Java archives no class of a folder, nor of what comes after one. The JDK's own classes are still most.
  const jars = build.classpath.every((path) => statSync(path).isFile()) ? build.classpath : [];
  const make = async (draft: string): Promise<void> => {
    const list = await classListOf(build, java, preparation);
    if (!list) return;
    const options = ['-Xshare:dump', `-XX:SharedClassListFile=${list}`, `-XX:SharedArchiveFile=${ARCHIVE}`];
    const { failed } = await execa(java.command, [...options, '-cp', jars.join(delimiter)], {
      cwd: draft,
      env: JAVA_ENVIRONMENT,
      reject: false,
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    if (failed) rmSync(join(draft, ARCHIVE), { force: true });
  };
  // Java ignores an archive whose jars have been touched since.
  const key = keyOf([java, jars.map((jar) => [jar, statSync(jar).mtimeMs])]);
  const slot = { shelf: 'archives', name: `${build.version}-${key}`, title: build.name };
  const { folder, sha256 } = await cached(slot, make, preparation);
  keepNewest(slot.shelf, `${build.version}-`, ARCHIVES_OF_A_VERSION);
  return ARCHIVE in sha256 ? [`-XX:SharedArchiveFile=${join(folder, ARCHIVE)}`] : [];
}
