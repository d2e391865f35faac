import { parseConnectString } from '../harness/connect/connect-string.js';
import type { Target } from '../harness/target.js';
import type { JvmTargetOptions } from '../harness/targets/build.js';
import { parseRelease } from '../harness/targets/releases.js';
import { InputError } from '../history/input-error.js';
import type { Plan, RuntimeName, TargetChoice } from '../history/plan.js';
import type { Defect } from '../server/defects/defect.js';
import { runsOnJvm } from './combinations.js';
import { lookUp } from './lookup.js';

export interface TargetOptions extends JvmTargetOptions {
  runtime: RuntimeName;
}

const local = () => import('../harness/targets/local.js');
const images = () => import('../harness/targets/images.js');

export async function findDefect(name: string): Promise<Defect> {
  return lookUp('defect', name, (await import('../server/defects/index.js')).defects, (defect) => defect.name);
}

/** A defect is named in the plan alone: the target's own name goes into the history, where checkers could see it. */
export function subjectOf(choice: TargetChoice, { subject }: Target): Plan['subject'] {
  if (choice.kind !== 'builtin' || choice.defect === undefined) return subject;
  return { ...subject, name: `${subject.name} (defect ${choice.defect})` };
}

/** Fetches and checks what the choice needs. What is missing or mistyped is an InputError. */
export async function resolveTarget(choice: TargetChoice, options: TargetOptions): Promise<Target> {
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
      return (await import('../harness/targets/builtin.js')).builtinTarget(node, defect);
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
    case 'connect':
      return (await import('../harness/targets/foreign.js')).foreignTarget(
        parseConnectString(choice.addresses),
        options.signal,
      );
  }
}
