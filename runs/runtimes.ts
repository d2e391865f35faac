import type { Runtime } from '../harness/runtime.js';
import type { RuntimeOptions } from '../harness/runtimes/host.js';
import { InputError } from '../history/input-error.js';
import type { RuntimeName } from '../history/plan.js';

/** The caller must close it. */
export async function openRuntime(name: RuntimeName, options: RuntimeOptions): Promise<Runtime> {
  if (name === 'process') return (await import('../harness/runtimes/process.js')).openProcessRuntime(options);
  if (name === 'container')
    return (await import('../harness/runtimes/container/runtime.js')).openContainerRuntime(options);
  throw new InputError(`The ${name} runtime is not available.`, 'Use --runtime process.');
}
