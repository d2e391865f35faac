import type { TargetContext } from '../../../harness/system.js';
import type { Target } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import { lookUp } from '../../../history/lookup.js';
import type { NewPlan, TargetChoice } from '../../../history/plan.js';
import type { Defect } from '../../../server/defects/defect.js';
import { parseConnectString } from '../connect/connect-string.js';
import { wantsNetty } from './netty.js';
import { parseRelease } from './releases.js';

type Planned = Pick<NewPlan, 'target' | 'runtime' | 'jvmArgs' | 'logLevel' | 'config'> &
  Partial<Pick<NewPlan, 'settings'>>;

const local = () => import('./local.js');
const images = () => import('./images.js');

/** Fetches and checks what the choice needs. What is missing or mistyped is an InputError. */
export async function resolveTarget(
  { target: choice, runtime, jvmArgs, logLevel, config, settings }: Planned,
  context: TargetContext = {},
): Promise<Target> {
  const needsNetty = wantsNetty({ ...config?.settings, ...settings }, jvmArgs);
  const options = { runtime, jvmArgs, logLevel, needsNetty, progress: () => {}, ...context };
  const inContainers = options.runtime === 'container';
  const jvmFlag = options.jvmArgs.length > 0 ? '--jvm-arg' : options.logLevel && '--log-level';
  if (jvmFlag && !runsOnJvm(choice)) {
    throw new InputError(
      `${jvmFlag} would have no effect on this target.`,
      'Leave it out, or add --zookeeper VERSION.',
    );
  }
  if (options.runtime === 'simulation' && choice.kind !== 'builtin') {
    throw new InputError(
      'Only our own server runs in simulation.',
      'Leave out --runtime simulation, or add --builtin.',
    );
  }
  switch (choice.kind) {
    case 'builtin': {
      const defect = choice.defect === undefined ? undefined : (await findDefect(choice.defect)).name;
      const node = inContainers ? await (await images()).containerNode(options) : undefined;
      return (await import('./builtin.js')).builtinTarget(node, defect);
    }
    case 'file':
      if (inContainers) await (await images()).containerNode(options);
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
    case 'system':
      throw new InputError(
        `This run is of ${choice.name}, which is not one of zooquake's own systems.`,
        'Pass it to runTest() or shrink() from the program that made the run.',
      );
    case 'connect':
      return (await import('./foreign.js')).foreignTarget(parseConnectString(choice.addresses), options.signal);
  }
}

export async function findDefect(name: string): Promise<Defect> {
  return lookUp('defect', name, (await import('../../../server/defects/index.js')).defects, (defect) => defect.name);
}

/** Whether it is ZooKeeper itself, on a JVM that we start. */
export function runsOnJvm({ kind }: TargetChoice): boolean {
  return kind === 'release' || kind === 'home' || kind === 'image';
}
