import { join } from 'node:path';
import { execa } from 'execa';
import { InputError } from '../../history/input-error.js';

export interface Java {
  command: string;
  /** What `java -version` printed. */
  banner: string;
}

const INSTALL_JAVA =
  'Install Java 8 or later (`apt install default-jre-headless`, `brew install openjdk`), or set JAVA_HOME.';

/** The JVM would take options from these, which no plan records. */
export const NO_AMBIENT_OPTIONS = {
  JAVA_TOOL_OPTIONS: undefined,
  JDK_JAVA_OPTIONS: undefined,
  _JAVA_OPTIONS: undefined,
};

/** The Java of JAVA_HOME or else of the PATH, as ZooKeeper's own scripts choose it. */
export async function findJava(): Promise<Java> {
  const command = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';
  const result = await execa(command, ['-version'], { all: true, reject: false, env: NO_AMBIENT_OPTIONS });
  if (!result.failed) return { command, banner: result.all };
  const reason = result.code === 'ENOENT' ? 'was not found' : `does not run: ${result.all?.split('\n')[0]}`;
  throw new InputError(`ZooKeeper needs Java, and \`${command}\` ${reason}.`, INSTALL_JAVA);
}
