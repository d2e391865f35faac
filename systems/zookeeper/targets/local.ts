import type { Target } from '../../../harness/target.js';
import type { Build, JvmTargetOptions } from './build.js';
import { classArchiveOptions } from './class-archive.js';
import { readHome } from './home.js';
import { findJava, type Java } from './java.js';
import { fetchRelease } from './maven.js';
import { zookeeperTarget } from './zookeeper.js';

async function targetOn(java: Java, build: Build, options: JvmTargetOptions): Promise<Target> {
  const archive = await classArchiveOptions(build, java, options);
  return zookeeperTarget(build, {
    command: java.command,
    args: [...archive, ...options.jvmArgs],
    logLevel: options.logLevel,
  });
}

/** A release, on this machine's Java. */
export async function localRelease(release: string, options: JvmTargetOptions): Promise<Target> {
  const java = await findJava();
  return targetOn(java, await fetchRelease(release, options), options);
}

/** An unpacked distribution or a built source tree, on this machine's Java. */
export async function localHome(folder: string, options: JvmTargetOptions): Promise<Target> {
  const build = readHome(folder);
  return targetOn(await findJava(), build, options);
}
