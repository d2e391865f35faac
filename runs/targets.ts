import type { Target } from '../harness/target.js';
import type { JvmTargetOptions } from '../harness/targets/build.js';
import { parseRelease } from '../harness/targets/releases.js';
import { InputError } from '../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../history/plan.js';

export interface TargetOptions extends JvmTargetOptions {
  runtime: RuntimeName;
}

const local = () => import('../harness/targets/local.js');
const images = () => import('../harness/targets/images.js');

/** Fetches and checks what the choice needs. What is missing or mistyped is an InputError. */
export async function resolveTarget(choice: TargetChoice, options: TargetOptions): Promise<Target> {
  const inContainers = options.runtime === 'container';
  if (options.jvmArgs.length > 0 && !['release', 'home', 'image'].includes(choice.kind)) {
    throw new InputError('--jvm-arg would have no effect on this target.', 'Leave it out, or add --zookeeper VERSION.');
  }
  switch (choice.kind) {
    case 'builtin': {
      if (choice.defect !== undefined)
        throw new InputError('There are no defects to switch on.', 'Leave --defect out.');
      const node = inContainers ? await (await images()).containerNode(options) : undefined;
      return (await import('../harness/targets/builtin.js')).builtinTarget(node);
    }
    case 'file':
      return (await import('./user-target.js')).loadUserTarget(choice.file);
    case 'release': {
      const release = parseRelease(choice.version);
      return (inContainers ? (await images()).containerRelease : (await local()).localRelease)(release, options);
    }
    case 'home':
      return (inContainers ? (await images()).containerHome : (await local()).localHome)(choice.folder, options);
    case 'image':
      if (!inContainers) throw new InputError('An image runs only in containers.', 'Add --runtime container.');
      return (await images()).imageTarget(choice.image, options);
    default:
      throw new InputError(`A target of the kind "${choice.kind}" is not available.`, 'Use --zookeeper VERSION.');
  }
}
