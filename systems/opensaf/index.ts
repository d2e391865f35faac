import type { System } from '../../harness/system.js';
import { comparisonsChecker, objectsChecker } from './checker.js';
import { ImmClient } from './client.js';
import { INITIAL_VALUE } from './model.js';
import { recordReplicas } from './replicas.js';

/** OpenSAF's replicated store, IMM, with its persistent back end, from the user's own installation. */
export const opensaf: System<ImmClient> = {
  name: 'OpenSAF',
  async target({ target }) {
    if (target.kind !== 'system' || target.home === undefined) throw new TypeError('OpenSAF needs its home');
    const [{ readInstallation }, { opensafTarget }] = await Promise.all([
      import('./installation.js'),
      import('./target.js'),
    ]);
    return opensafTarget(readInstallation(target.home));
  },
  clients(context) {
    let lastValue = INITIAL_VALUE;
    return { make: () => new ImmClient(context, () => ++lastValue) };
  },
  takesWrites: (client, node) => client.barrier(node),
  // Its nodes find each other by broadcast, and must have no route out.
  standing: () => [{ needs: ['addresses'], audit: recordReplicas, checkers: [objectsChecker, comparisonsChecker] }],
};
