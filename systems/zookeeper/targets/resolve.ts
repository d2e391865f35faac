import type { Preparation } from '../../../harness/system.js';
import type { Access, Target } from '../../../harness/target.js';
import { InputError, NotApplicable } from '../../../history/input-error.js';
import { lookUp } from '../../../history/lookup.js';
import type { NewPlan, TargetChoice } from '../../../history/plan.js';
import type { Defect } from '../../../server/defects/defect.js';
import { parseConnectString } from '../connect/connect-string.js';
import { featuresIn } from '../security/features.js';
import { stagesOf } from '../settings.js';
import { wantsNetty } from './netty.js';
import { parseRelease } from './releases.js';
import { propertiesIn } from './setting-rules.js';

type Planned = Pick<NewPlan, 'target' | 'runtime' | 'jvmArgs' | 'logLevel' | 'config'> &
  Partial<Pick<NewPlan, 'settings' | 'drive'>>;

const local = () => import('./local.js');
const images = () => import('./images.js');

/**
 * Fetches and checks what the choice needs. What is missing or mistyped is an InputError. The second target of an
 * upgrade is given the `access` of the first, so that their nodes trust each other.
 */
export async function resolveTarget(plan: Planned, context: Preparation = {}, access?: Access): Promise<Target> {
  const stages = stagesOf({ ...plan, settings: plan.settings ?? {} });
  const properties = propertiesIn(plan.jvmArgs);
  const needsNetty = stages.some((settings) => wantsNetty(settings, plan.jvmArgs));
  const target = await findTarget(plan, context, needsNetty);
  const features = featuresIn(properties, ...stages);
  if (features.length === 0) return target;
  if (!runsOnJvm(plan.target)) {
    throw new NotApplicable(
      `The settings ask for ${features.join(' and ')}, which only ZooKeeper itself can be given.`,
      'Leave those out, or add --zookeeper VERSION.',
    );
  }
  const { RunKeys } = await import('../security/run-keys.js');
  return (access instanceof RunKeys ? access : await RunKeys.make(stages, properties)).securing(target);
}

async function findTarget(
  { target: choice, runtime, jvmArgs, logLevel, drive }: Planned,
  context: Preparation,
  needsNetty: boolean,
): Promise<Target> {
  const options = { jvmArgs, logLevel, needsNetty, ...context };
  const inContainers = runtime === 'container';
  const jvmFlag = jvmArgs.length > 0 ? '--jvm-arg' : logLevel && '--log-level';
  if (jvmFlag && !runsOnJvm(choice)) {
    throw new InputError(
      `${jvmFlag} would have no effect on this target.`,
      'Leave it out, or add --zookeeper VERSION.',
    );
  }
  if (runtime === 'simulation' && choice.kind !== 'builtin') {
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
    case 'connect': {
      const { Credentials } = await import('../security/credentials.js');
      const credentials = new Credentials((drive?.kind === 'test' && drive.credentials) || {});
      return (await import('./foreign.js')).foreignTarget(
        parseConnectString(choice.addresses),
        credentials,
        options.signal,
      );
    }
  }
}

export async function findDefect(name: string): Promise<Defect> {
  return lookUp('defect', name, (await import('../../../server/defects/index.js')).defects, (defect) => defect.name);
}

/** Whether it is ZooKeeper itself, on a JVM that we start. */
export function runsOnJvm({ kind }: TargetChoice): boolean {
  return kind === 'release' || kind === 'home' || kind === 'image';
}
