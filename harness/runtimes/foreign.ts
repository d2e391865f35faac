import { randomBytes } from 'node:crypto';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Port } from '../../history/notes.js';
import type { Client } from '../client/client.js';
import { removeTree } from '../client/recipes.js';
import type { Whereabouts } from '../connect/connect-string.js';
import { visit } from '../connect/visit.js';
import { type Address, type Env, LOOPBACK } from '../env.js';
import type { Runtime } from '../runtime.js';

const PATIENCE = { everyMs: 100, withinMs: 20_000 };

function refuse(): never {
  throw new InputError('The servers of --connect are not ours to stop or pause.', 'Test a release with --zookeeper.');
}

/**
 * Reaches nodes that somebody else runs. All that it makes is one new node, which the run takes for a chroot. Once that
 * is removed, no request of the run that is still on its way can make anything.
 */
export async function openForeignRuntime(env: Env, where: Whereabouts): Promise<Runtime> {
  // Not from the seed, since two runs of one seed may share an ensemble.
  const subtree = `${where.chroot}/zooquake-${randomBytes(8).toString('hex')}`;
  /** Its client calls the subtree `/`, and so can name nothing outside it. */
  const insist = <T>(attempt: (client: Client) => Promise<T | false>): Promise<T | undefined> =>
    visit(env, { ...where, chroot: subtree }, (clients, time) => {
      const client = clients.make('caretaker');
      return time.poll(PATIENCE, async () => (await client.ensureConnected()) && attempt(client));
    });
  const reportLeftover = (): void =>
    console.error(`${subtree} may be left on the ensemble. Remove it with zkCli.sh: deleteall ${subtree}`);

  // It is told at our exit, so that a crash or a second Ctrl-C tells it too.
  process.on('exit', reportLeftover);
  const refusal = await insist(async (client) => {
    const outcome = await client.create('/', 'A zooquake test works here, and removes this node when it ends.');
    if (outcome.type === 'ok' || outcome.error === 'NodeExists') return '';
    return (
      outcome.type === 'fail' && outcome.error !== 'NotSent' && outcome.error !== 'SessionExpired' && outcome.error
    );
  });
  if (refusal) process.off('exit', reportLeftover);
  if (refusal !== '') {
    throw new InputError(
      `Cannot create ${subtree}: ${refusal ?? 'the ensemble gave no answer'}.`,
      'End the connect string with a chroot under which any client may create and delete nodes.',
    );
  }

  const portsOf = (node: NodeId): Record<Port, Address> => {
    const client = where.addresses[node - 1] as Address;
    return { client, quorum: client, election: client };
  };
  const beyondOurPower = {
    ended: new Promise<never>(() => {}),
    kill: refuse,
    stop: refuse,
    pause: refuse,
    resume: refuse,
  };
  return {
    proxyHost: LOOPBACK,
    foreign: { subtree },
    place: async (node) => ({ folder: '', listen: portsOf(node) }),
    start: async (node) => ({ ...beyondOurPower, dial: portsOf(node), log: () => [] }),
    async close() {
      if (await insist((client) => removeTree(client, '/'))) process.off('exit', reportLeftover);
    },
  };
}
