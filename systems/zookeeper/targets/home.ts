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
  // Before 3.5.5 the libraries are in lib/. Kafka and Confluent keep all in one folder.
  { server: '.', libraries: ['lib', '.'] },
  { server: 'libs', libraries: ['libs'] },
  { server: 'share/java/kafka', libraries: ['share/java/kafka'] },
  // Debian, from /usr/share/zookeeper or /usr.
  { server: '../java', libraries: ['../java'] },
  { server: 'share/java', libraries: ['share/java'] },
];

/** The folders below a home that may hold jars. */
export const JAR_FOLDERS = [...new Set(LAYOUTS.flatMap(({ server, libraries }) => [server, ...libraries]))];

/** Debian keeps the jars of all its packages in one folder, each under a name with no version too. These are ZooKeeper's. */
const DEBIAN_LIBRARY =
  /^(zookeeper-jute|slf4j-(api|simple)|metrics-core|snappy-java|commons-(io|cli)|jackson-(annotations|core|databind)|netty-(buffer|codec|common|handler|resolver|transport[a-z-]*))\.jar$/;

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
    const isDebian = jars.includes(join(server, 'zookeeper.jar')) && jars.includes(join(server, 'slf4j-api.jar'));
    // What lies beside a folder that holds no ZooKeeper is not what its user meant.
    if (!jar || (server.startsWith('..') && !(isDebian && where.includes('/share/zookeeper')))) continue;
    if (rival) throw new InputError(`${where} holds both ${jar} and ${rival}.`, 'Remove the one that is not meant.');
    const version = SERVER_JAR.exec(basename(jar))?.[1] as string;
    if (!within(version, KNOWN_RELEASES[0] as string)) {
      throw new InputError(`${where} holds ZooKeeper ${version}.`, `Use ${KNOWN_RELEASES[0]} or later.`);
    }
    const others = jars.filter((path) => !named.includes(path) && libraries.includes(dirname(path)));
    const libraryJars = isDebian ? others.filter((path) => DEBIAN_LIBRARY.test(basename(path))) : others;
    return { version, jars: [jar, ...libraryJars.sort()], classes };
  }
  throw new InputError(`${where} holds no zookeeper-VERSION.jar.`, nextStep);
}

function hashOf(path: string): string {
  if (statSync(path).isFile()) return sha256Of(readFileSync(path));
  const names = readdirSync(path).sort();
  return sha256Of(names.map((name) => `${hashOf(join(path, name))} ${name}\n`).join(''));
}

/** An unpacked distribution, a source tree built by Maven or Ant, or the installation of Kafka, Confluent or Debian. */
export function readHome(folder: string): Build {
  const home = resolve(folder);
  const nextStep =
    'Give a folder of jars, that of an unpacked binary release, or that of a source tree after `mvn package -DskipTests` or `ant jar`.';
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
