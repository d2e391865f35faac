import type { Preparation } from '../../../harness/system.js';
import type { LogLevel } from '../../../history/plan.js';

/** ZooKeeper's code, wherever it came from. */
export interface Build {
  /** For people. */
  name: string;
  version: string;
  /** As the server's process sees it. */
  classpath: string[];
  /** By file name. */
  sha256: Record<string, string>;
}

export interface JvmTargetOptions extends Preparation {
  jvmArgs: string[];
  logLevel?: LogLevel;
  /** Whether the run's settings ask for Netty, which is otherwise not fetched. */
  needsNetty?: boolean;
}
