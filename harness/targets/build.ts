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

/** For the slow steps before a run: fetching, compiling, pulling. */
export interface Preparation {
  signal?: AbortSignal;
  progress?: (text: string) => void;
}

export interface JvmTargetOptions extends Preparation {
  jvmArgs: string[];
}
