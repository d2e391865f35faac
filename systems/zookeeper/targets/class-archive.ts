import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { askDirectly } from '../../../harness/probe.js';
import type { Launch } from '../../../harness/target.js';
import { Time } from '../../../harness/time.js';
import { cached, type Preparation, sha256Of } from '../../../runtimes/cache.js';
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

/** Runs a leader and a follower until they serve, and lists the classes that they loaded. */
async function listLoadedClasses(build: Build, java: Java, folder: string, signal?: AbortSignal): Promise<string> {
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
    await time.poll({ everyMs: POLL_MS, withinMs: START_PATIENCE_MS }, async () => {
      const roles = nodes.map(({ dial }) =>
        target.probe((text) => askDirectly(env, dial.client, text, START_PATIENCE_MS)),
      );
      return hasFailed || !(await Promise.all(roles)).includes('none');
    });
  } finally {
    await runtime.close();
  }
  const lists = IDS.map((id) => join(nodeFolder(folder, id), CLASS_LIST)).filter((list) => existsSync(list));
  // The last line may be torn, and the numbers that newer Javas give to classes hold within one list only.
  const lines = lists.flatMap((list) => readFileSync(list, 'utf8').split('\n').slice(0, -1));
  return [...new Set(lines.map((line) => line.replace(/ id: \d+$/, '')))].map((line) => `${line}\n`).join('');
}

/**
 * JVM options that load a release's classes from an archive, already parsed and verified, which saves about a third of
 * a start. The archive is made once for each release and Java; if this Java cannot make one, there are no options.
 * With `java`, it holds only the JDK's classes, which are most, and so suits every build of that version.
 */
export async function classArchiveOptions(
  build: Build,
  java: Java,
  classes: 'all' | 'java',
  { signal, progress }: Preparation,
): Promise<string[]> {
  if (!java.archivesClasses) return [];
  const jars = classes === 'all' ? build.classpath : [];
  const make = async (draft: string): Promise<void> => {
    progress?.(`Preparing ${build.name} for quick starts`);
    const scratch = join(draft, 'ensemble');
    const list = join(scratch, CLASS_LIST);
    writeFileSync(list, await listLoadedClasses(build, java, scratch, signal));
    const options = ['-Xshare:dump', `-XX:SharedClassListFile=${list}`, `-XX:SharedArchiveFile=${ARCHIVE}`];
    const { failed } = await execa(java.command, [...options, '-cp', jars.join(delimiter)], {
      cwd: draft,
      env: JAVA_ENVIRONMENT,
      reject: false,
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    if (failed) rmSync(join(draft, ARCHIVE), { force: true });
    rmSync(scratch, { recursive: true });
  };
  // Java ignores an archive whose jars have been touched since.
  const key = sha256Of(JSON.stringify([java, jars.map((jar) => [jar, statSync(jar).mtimeMs])]));
  const slot = { shelf: 'archives', name: `${build.version}-${key.slice(0, 16)}`, title: build.name };
  const { folder, sha256 } = await cached(slot, make, { signal, progress });
  return ARCHIVE in sha256 ? [`-XX:SharedArchiveFile=${join(folder, ARCHIVE)}`] : [];
}
