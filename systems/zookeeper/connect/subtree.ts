import type { Package } from '../../../harness/package.js';
import { InputError } from '../../../history/input-error.js';
import { realEnv } from '../../../runtimes/real-env.js';
import type { Client } from '../client/client.js';
import { removeTree } from '../client/recipes.js';
import type { Credentials } from '../security/credentials.js';
import { visit } from './visit.js';

const PATIENCE = { everyMs: 100, withinMs: 20_000 };

/**
 * All that a run makes on somebody else's ensemble is one new znode, which its clients take for a chroot. Once that is
 * removed, no request of the run that is still on its way can make anything.
 */
export function subtreePackage(): Package {
  let remove = async (): Promise<void> => {};
  return {
    async open({ running, cluster }) {
      if (!running) return {};
      const { addresses, subtree } = running;
      const credentials = cluster.target(1).access as Credentials | undefined;
      /** Repeats `attempt` until it gives other than false. Its client calls the subtree `/`, and so can name nothing outside it. */
      const insist = <T>(attempt: (client: Client) => Promise<T | false>): Promise<T | undefined> =>
        visit(realEnv(0), { addresses, chroot: subtree, credentials }, (clients, time) => {
          const client = clients.make('caretaker');
          return time.poll(PATIENCE, async () => (await client.ensureConnected()) && attempt(client));
        });
      const reportLeftover = (): void =>
        console.error(`${subtree} may be left on the ensemble. Remove it with zkCli.sh: deleteall ${subtree}`);

      // The warning is printed at exit, so that it also appears after a crash or a second Ctrl-C.
      process.on('exit', reportLeftover);
      // Empty if the znode is there, the server's error if it refused, and undefined if no answer came.
      const refusal = await insist(async (client) => {
        const outcome = await client.create('/', 'A zooquake test works here, and removes this znode when it ends.');
        if (outcome.type === 'ok' || outcome.error === 'NodeExists') return '';
        return (
          outcome.type === 'fail' && outcome.error !== 'NotSent' && outcome.error !== 'SessionExpired' && outcome.error
        );
      });
      if (refusal) process.off('exit', reportLeftover);
      if (refusal !== '') {
        throw new InputError(
          `Cannot create ${subtree}: ${refusal ?? 'the ensemble gave no answer'}.`,
          'End the connect string with a chroot under which any client may create and delete znodes.',
        );
      }
      remove = async () => {
        if (await insist(removeAll)) process.off('exit', reportLeftover);
      };
      return { foreign: { subtree } };
    },
    close: () => remove(),
  };
}

/** A workload may have closed some znodes to all but the login that our clients share. */
async function removeAll(client: Client): Promise<boolean> {
  if (await removeTree(client, '/')) return true;
  const login = await client.send('addAuth', { scheme: 'digest', credentials: client.login.credentials });
  return login.type === 'ok' && removeTree(client, '/');
}
