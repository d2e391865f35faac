import type { Target } from '../harness/target.js';
import type { Preparation } from '../harness/targets/build.js';
import { parseRelease } from '../harness/targets/releases.js';
import { InputError } from '../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../history/plan.js';

export interface TargetOptions extends Preparation {
  runtime: RuntimeName;
  jvmArgs: string[];
}

/** Fetches and checks what the choice needs. What is missing or mistyped is an InputError. */
export async function resolveTarget(choice: TargetChoice, options: TargetOptions): Promise<Target> {
  if (choice.kind === 'builtin' && choice.defect === undefined) {
    return (await import('../harness/targets/builtin.js')).builtinTarget();
  }
  if (choice.kind !== 'release' && choice.kind !== 'home') {
    throw new InputError(`A target of the kind "${choice.kind}" is not available.`, 'Use --zookeeper VERSION.');
  }
  const release = choice.kind === 'release' ? parseRelease(choice.version) : '';
  const { command } = await (await import('../harness/targets/java.js')).findJava();
  const build =
    choice.kind === 'home'
      ? (await import('../harness/targets/home.js')).readHome(choice.folder)
      : await (await import('../harness/targets/maven.js')).fetchRelease(release, options);
  const { zookeeperTarget } = await import('../harness/targets/zookeeper.js');
  return zookeeperTarget(build, { command, args: options.jvmArgs });
}
