import { finding } from '../../checkers/zookeeper/sentences.js';
import { askDirectly } from '../../harness/probe.js';
import type { Event } from '../../history/event.js';
import { InputError } from '../../history/input-error.js';
import type { Notes } from '../../history/notes.js';
import { type Result, verdictOf } from '../../history/result.js';
import { realEnv } from '../../runtimes/real-env.js';
import { formatAddress, parseConnectString } from '../../systems/zookeeper/connect/connect-string.js';
import { visit } from '../../systems/zookeeper/connect/visit.js';
import type { Arguments } from '../../systems/zookeeper/history/requests.js';
import { type CredentialFiles, Credentials } from '../../systems/zookeeper/security/credentials.js';
import { Inspection } from './inspection.js';
import { LiveReplicas } from './replicas.js';

export interface InspectOptions extends CredentialFiles {
  /** `host:port,...`, with a chroot to look at one subtree. */
  connect: string | readonly string[];
  /** Requests a second on each server. By default 200. */
  rate?: number;
  /** For znodes that not everyone may read. */
  identities?: Arguments<'addAuth'>[];
  signal?: AbortSignal;
}

export interface InspectResult extends Result {
  /** Paths that changed at every look, so that they could not be compared. */
  changing: string[];
}

const COMMAND_PATIENCE_MS = 10_000;

/** Looks at a running ensemble for replicas that differ and for ephemerals whose owner is gone. It changes no znode. */
export async function inspect({
  connect,
  rate = 200,
  identities = [],
  signal,
  ...files
}: InspectOptions): Promise<InspectResult> {
  if (!(rate > 0)) throw new InputError(`The rate cannot be ${rate}.`, 'Give a number above 0.');
  const where = parseConnectString(connect);
  const credentials = new Credentials(files, identities);
  const env = realEnv(0);
  const garbage: Notes['protocol-error'][] = [];
  const onEvent = (event: Event): void => {
    if (event.kind === 'note' && event.f === 'protocol-error') garbage.push(event.value);
  };
  return visit(env, { ...where, credentials, signal, onEvent }, async (clients, time) => {
    const given = where.addresses.map((address, at) => ({
      node: at + 1,
      address: formatAddress(address),
      client: clients.make('inspector'),
    }));
    const replicas = new LiveReplicas(given, time, rate);
    const ask = (node: number, command: string): Promise<string> => {
      const address = where.addresses[node - 1] as (typeof where.addresses)[number];
      return askDirectly(env, address, command, COMMAND_PATIENCE_MS, credentials.entryTo(address));
    };
    const inspection = new Inspection(replicas, { time, ask, chroot: where.chroot });
    const { anomalies, doubts, changing } = inspection;
    await time.untilStopped(inspection.perform());
    for (const { node, detail } of garbage.slice(0, 1)) {
      anomalies.push(finding('protocol-error', { sender: given[node - 1]?.address, detail }, []));
    }
    if (signal?.aborted) doubts.push({ cause: 'The inspection was interrupted.', nextStep: 'Let it finish.' });
    const verdict = verdictOf(inspection);
    const tested = `${inspection.znodesRead} znodes under ${where.chroot || '/'} on ${replicas.all.map(({ address }) => address).join(', ')}`;
    return { verdict, tested, anomalies, notes: [], doubts, operations: replicas.operations, checkers: [], changing };
  });
}
