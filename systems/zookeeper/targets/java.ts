import { join } from 'node:path';
import { execa } from 'execa';
import { InputError } from '../../../history/input-error.js';

export interface Java {
  command: string;
  version: string;
  /** Whether it can share an application's classes, as HotSpot can from Java 11. */
  archivesClasses: boolean;
}

const INSTALL_JAVA =
  'Install Java 8 or later (`apt install default-jre-headless`, `brew install openjdk`), or set JAVA_HOME.';

export const JAVA_ENVIRONMENT = {
  // Java spells file names in the locale's encoding.
  LC_ALL: 'C.UTF-8',
  // It would take options from these, which no plan records.
  JAVA_TOOL_OPTIONS: undefined,
  JDK_JAVA_OPTIONS: undefined,
  _JAVA_OPTIONS: undefined,
};

/** The Java of JAVA_HOME or else of the PATH, as ZooKeeper's own scripts choose it. */
export async function findJava(): Promise<Java> {
  const command = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';
  const result = await execa(command, ['-XshowSettings:properties', '-version'], {
    all: true,
    reject: false,
    env: JAVA_ENVIRONMENT,
  });
  const property = (name: string): string | undefined =>
    new RegExp(`^ +${name} = (.+)$`, 'm').exec(result.all ?? '')?.[1];
  const [home, version] = [property('java.home'), property('java.runtime.version')];
  const archivesClasses = Number.parseInt(version ?? '', 10) >= 11 && !property('java.vm.name')?.includes('J9');
  // The program itself, since a wrapper around it might not pass the shim on.
  if (!result.failed && home && version) return { command: join(home, 'bin', 'java'), version, archivesClasses };
  const reason = result.code === 'ENOENT' ? 'was not found' : `does not run: ${result.all?.split('\n')[0]}`;
  throw new InputError(`ZooKeeper needs Java, and \`${command}\` ${reason}.`, INSTALL_JAVA);
}
