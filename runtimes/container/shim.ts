import { InputError } from '../../history/input-error.js';
import { buildShim, cachedShim, compilerArgs, NEEDS_SHIM, SHIM_LIBRARY, SHIM_SOURCES } from '../shim/build.js';
import { archiveOf, unpack } from './archive.js';
import type { Engine, Image } from './engine.js';
import { NODES_FOLDER, type Relay } from './relay/relay.js';

/** It is large, so it is used only if its user has pulled it. */
const COMPILER_IMAGE = 'gcc:14';
/** Node's name for an architecture, where the engine has another. */
const ARCHITECTURES: Record<string, string> = { amd64: 'x64', ppc64le: 'ppc64' };

/** Gives a folder of this machine that holds a shim for the image: from our own compiler, or else from one in a container. */
export async function shimFor(image: Image, engine: Engine, relay: Relay): Promise<string> {
  const arch = ARCHITECTURES[image.Architecture] ?? image.Architecture;
  let lack = `this machine cannot compile for the image ${image.name}`;
  if (process.platform === 'linux' && process.arch === arch) {
    try {
      return await buildShim();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      lack = error.message.replace(`${NEEDS_SHIM}, and `, '').replace(/\.$/, '');
    }
  }
  return cachedShim(arch, async (folder) => {
    const compiler = await engine.presentImage(COMPILER_IMAGE);
    const nextStep = `Run \`docker pull --platform linux/${image.Architecture} ${COMPILER_IMAGE}\`, and it is built in that image.`;
    if (compiler?.Architecture !== image.Architecture) throw new InputError(`${NEEDS_SHIM}, and ${lack}.`, nextStep);
    const built = `${NODES_FOLDER}/${SHIM_LIBRARY}`;
    const { exit, output } = await engine.run(compiler, ['gcc', ...compilerArgs(arch, '/zooquake-source', built)], {
      HostConfig: { VolumesFrom: [relay.container.id] },
      archives: { '/': [await archiveOf([{ from: SHIM_SOURCES, to: '/zooquake-source' }])] },
    });
    if (exit !== 0) {
      throw new InputError(
        `${NEEDS_SHIM}, and ${COMPILER_IMAGE} cannot build it: ${/.*error.*/.exec(output)?.[0] ?? `exit ${exit}`}`,
        nextStep,
      );
    }
    await unpack(await relay.container.getArchive({ path: NODES_FOLDER }), folder, (path) =>
      path.endsWith(SHIM_LIBRARY),
    );
  });
}
