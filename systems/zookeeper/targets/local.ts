import type { Target } from '../../../harness/target.js';
import type { JvmTargetOptions } from './build.js';
import { classArchiveOptions } from './class-archive.js';
import { readHome } from './home.js';
import { findJava } from './java.js';
import { fetchRelease } from './maven.js';
import { nettyFor } from './netty.js';
import { zookeeperTarget } from './zookeeper.js';

/** A release, on this machine's Java. */
export async function localRelease(release: string, options: JvmTargetOptions): Promise<Target> {
  const java = await findJava();
  const build = await fetchRelease(release, options, options.needsNetty ? nettyFor(release) : []);
  const archive = await classArchiveOptions(build, java, 'all', options);
  return zookeeperTarget(build, {
    command: java.command,
    args: [...archive, ...options.jvmArgs],
    logLevel: options.logLevel,
  });
}

/** An unpacked distribution or a built source tree, on this machine's Java. */
export async function localHome(folder: string, options: JvmTargetOptions): Promise<Target> {
  const build = readHome(folder);
  const java = await findJava();
  const archive = await classArchiveOptions(build, java, 'java', options);
  return zookeeperTarget(build, {
    command: java.command,
    args: [...archive, ...options.jvmArgs],
    logLevel: options.logLevel,
  });
}
