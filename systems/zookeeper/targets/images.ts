import { join, normalize } from 'node:path';
import type { Preparation } from '../../../harness/system.js';
import type { Target } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import { Engine, type Image, NoSuchImage } from '../../../runtimes/container/engine.js';
import { NODE_IMAGE } from '../../../runtimes/container/relay/relay.js';
import type { Build, JvmTargetOptions } from './build.js';
import { BUILTIN_FILES, type NodeJs } from './builtin.js';
import { JAR_FOLDERS, pickJars, readHome } from './home.js';
import { fetchRelease } from './maven.js';
import { compareVersions, publishedVersion, within } from './releases.js';
import { zookeeperTarget } from './zookeeper.js';

const JRE_IMAGE = 'eclipse-temurin:17-jre';
/**
 * We set no limits for a JVM to find, and those from before 2023 throw as they look for them on Linux 6.12 and later.
 * The earliest do not look, and do not know the option.
 */
const NO_CGROUPS = '-XX:-UseContainerSupport';

/** Prints a line for Java, for ZooKeeper's home, and for each jar in the folders that it is given. */
const SURVEY = `
java=$JAVA_HOME/bin/java
[ -x "$java" ] || java=$(command -v java)
echo "java $java"
if "$java" ${NO_CGROUPS} -version >/dev/null 2>&1; then echo "option ${NO_CGROUPS}"; fi
if [ -n "$ZOOKEEPER_HOME" ]; then cd "$ZOOKEEPER_HOME"
elif script=$(command -v zkServer.sh); then script=$(readlink -f "$script" || echo "$script"); cd "\${script%/*}/.."
fi
echo "home $PWD"
for folder; do for jar in "$folder"/*.jar; do
  if [ -f "$jar" ]; then sum=$(sha256sum <"$jar"); echo "jar \${sum%% *} $jar"; fi
done; done`;

function hasOfficialImage(release: string): boolean {
  return release === '3.3.6' || within(release, '3.4.8', '3.5.0') || within(release, '3.5.3');
}

function digestOf(image: Image): Build['sha256'] {
  return { [image.name]: image.Id.replace('sha256:', '') };
}

async function targetInImage(engine: Engine, image: Image, { jvmArgs, logLevel }: JvmTargetOptions): Promise<Target> {
  const { output: survey } = await engine.run(image, ['sh', '-c', SURVEY, 'sh', ...JAR_FOLDERS]);
  const [command, home, option] = ['java', 'home', 'option'].map(
    (key) => new RegExp(`^${key} (.+)$`, 'm').exec(survey)?.[1],
  );
  if (!home) {
    throw new InputError(
      `The image ${image.name}, which is for ${image.Architecture}, does not run on ${engine.description}: ${survey.trim().split('\n')[0] || 'it printed nothing.'}`,
      "Use an image of the engine's architecture that has `sh`.",
    );
  }
  const listed = [...survey.matchAll(/^jar (\w*) (.+)$/gm)].map(([, sum = '', jar = '']) => ({
    jar: normalize(jar),
    sum,
  }));
  const { version, jars } = pickJars(
    listed.map(({ jar }) => jar),
    `The folder ${home} of the image ${image.name}`,
    'Use an image with zkServer.sh on its PATH, or with ZOOKEEPER_HOME set to an unpacked release.',
  );
  if (!command)
    throw new InputError(`The image ${image.name} has no Java.`, 'Put `java` on its PATH, or set its JAVA_HOME.');
  // An image without sha256sum is still pinned by its own digest.
  const hashed = listed.filter(({ jar, sum }) => sum && jars.includes(jar));
  const build = {
    name: `ZooKeeper ${version} in the image ${image.name}`,
    version,
    classpath: jars.map((jar) => join(home, jar)),
    sha256: { ...digestOf(image), ...Object.fromEntries(hashed.map(({ jar, sum }) => [jar, sum])) },
  };
  return zookeeperTarget(build, {
    command,
    args: option ? [option, ...jvmArgs] : jvmArgs,
    logLevel,
    container: { image: image.name, mounts: [] },
  });
}

async function targetOnJre(engine: Engine, build: Build, options: JvmTargetOptions): Promise<Target> {
  const image = await engine.image(JRE_IMAGE, options);
  return zookeeperTarget(
    { ...build, name: `${build.name} on the image ${JRE_IMAGE}`, sha256: { ...digestOf(image), ...build.sha256 } },
    {
      command: 'java',
      args: [NO_CGROUPS, ...options.jvmArgs],
      logLevel: options.logLevel,
      container: { image: JRE_IMAGE, mounts: build.classpath },
    },
  );
}

/** Every run in containers needs Node's image, for the relay. */
async function readyEngine(options: Preparation): Promise<Engine> {
  const engine = await Engine.connect();
  await engine.image(NODE_IMAGE, options);
  return engine;
}

/** The ZooKeeper in a user's own image. */
export async function imageTarget(name: string, options: JvmTargetOptions): Promise<Target> {
  const engine = await readyEngine(options);
  return targetInImage(engine, await engine.image(name, options), options);
}

/** A release's official image, or its jars on a JRE image if it has none. */
export async function containerRelease(release: string, options: JvmTargetOptions): Promise<Target> {
  const engine = await readyEngine(options);
  const name = `zookeeper:${publishedVersion(release)}`;
  const official =
    hasOfficialImage(release) &&
    (await engine.image(name, options).catch((error: unknown) => {
      if (!(error instanceof NoSuchImage)) throw error;
      options.progress?.(`The registry has no ${name}, so the release's jars are tested on ${JRE_IMAGE}`);
    }));
  if (!official) return targetOnJre(engine, await fetchRelease(release, options), options);
  const target = await targetInImage(engine, official, options);
  if (compareVersions(target.subject.version as string, release) === 0) return target;
  throw new InputError(
    `The image ${name} holds ZooKeeper ${target.subject.version}.`,
    `Pull it again (\`docker pull ${name}\`), or test it as it is with --image.`,
  );
}

/** An unpacked distribution or a built source tree of this machine, on a JRE image. */
export async function containerHome(folder: string, options: JvmTargetOptions): Promise<Target> {
  const build = readHome(folder);
  return targetOnJre(await readyEngine(options), build, options);
}

/** The Node on which our own server runs in containers: the same major version as here. */
export async function containerNode(options: Preparation): Promise<NodeJs> {
  await readyEngine(options);
  return { command: 'node', container: { image: NODE_IMAGE, mounts: BUILTIN_FILES } };
}
