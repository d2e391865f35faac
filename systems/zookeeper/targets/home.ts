import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { InputError } from '../../../history/input-error.js';
import { sha256Of } from '../../../runtimes/cache.js';
import type { Build } from './build.js';
import { KNOWN_RELEASES, within } from './releases.js';

/** Where the server's jar is, and what goes with it. Compiled classes come first, as in ZooKeeper's own scripts. */
const LAYOUTS = [
  {
    server: 'zookeeper-server/target',
    classes: 'zookeeper-server/target/classes',
    libraries: ['zookeeper-server/target/lib'],
  },
  { server: 'build', classes: 'build/classes', libraries: ['build/lib', 'src/java/lib'] },
  { server: 'lib', libraries: ['lib'] },
  { server: '.', libraries: ['lib'] },
];

/** The folders below a home that may hold jars. */
export const JAR_FOLDERS = [...new Set(LAYOUTS.flatMap(({ server, libraries }) => [server, ...libraries]))];

const SERVER_JAR = /^zookeeper-(\d+\.\d+\.\d+.*)\.jar$/;

/** A build puts jars like zookeeper-VERSION-tests.jar beside the server's own. */
function isSideJar(jar: string, among: string[]): boolean {
  return among.some((main) => jar.startsWith(main.replace(/\.jar$/, '-')));
}

/** Picks the server's jar and its libraries among a home's jars. All paths are relative to the home. */
export function pickJars(
  jars: string[],
  where: string,
  nextStep: string,
): { version: string; jars: string[]; classes?: string } {
  for (const { server, classes, libraries } of LAYOUTS) {
    const named = jars.filter((path) => dirname(path) === server && SERVER_JAR.test(basename(path)));
    const [jar, rival] = named.filter((path) => !isSideJar(path, named));
    if (!jar) continue;
    if (rival) throw new InputError(`${where} holds both ${jar} and ${rival}.`, 'Remove the one that is not meant.');
    const version = SERVER_JAR.exec(basename(jar))?.[1] as string;
    if (!within(version, KNOWN_RELEASES[0] as string)) {
      throw new InputError(`${where} holds ZooKeeper ${version}.`, `Use ${KNOWN_RELEASES[0]} or later.`);
    }
    const others = jars.filter((path) => !named.includes(path) && libraries.includes(dirname(path)));
    return { version, jars: [jar, ...others.sort()], classes };
  }
  throw new InputError(`${where} holds no zookeeper-VERSION.jar.`, nextStep);
}

function hashOf(path: string): string {
  if (statSync(path).isFile()) return sha256Of(readFileSync(path));
  const names = readdirSync(path).sort();
  return sha256Of(names.map((name) => `${hashOf(join(path, name))} ${name}\n`).join(''));
}

/** An unpacked distribution, or a source tree built by Maven or Ant. */
export function readHome(folder: string): Build {
  const home = resolve(folder);
  const nextStep =
    'Give the folder of an unpacked binary release, or of a source tree after `mvn package -DskipTests` or `ant jar`.';
  if (home.includes(delimiter)) {
    throw new InputError(`Java cannot load classes from ${home}, for its "${delimiter}".`, 'Rename the folder.');
  }
  try {
    const present = JAR_FOLDERS.filter((below) => below === '.' || existsSync(join(home, below)));
    const files = present.flatMap((below) => readdirSync(join(home, below)).map((name) => join(below, name)));
    const found = files.filter((path) => path.endsWith('.jar'));
    const { version, jars, classes } = pickJars(found, home, nextStep);
    const paths = classes && existsSync(join(home, classes)) ? [classes, ...jars] : jars;
    return {
      name: `ZooKeeper ${version} in ${home}`,
      version,
      classpath: paths.map((path) => join(home, path)),
      sha256: Object.fromEntries(paths.map((path) => [path, hashOf(join(home, path))])),
    };
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new InputError(`Cannot read ZooKeeper's folder: ${error.message}`, nextStep);
  }
}
