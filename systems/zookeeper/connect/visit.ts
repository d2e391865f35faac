import type { Env } from '../../../harness/env.js';
import { Recorder } from '../../../harness/recorder.js';
import { Time } from '../../../harness/time.js';
import type { Event } from '../../../history/event.js';
import { InputError } from '../../../history/input-error.js';
import type { Capability, Timing } from '../../../history/notes.js';
import { ProxyNet } from '../../../runtimes/proxy/proxy-net.js';
import { Clients } from '../client/clients.js';
import type { Credentials } from '../security/credentials.js';
import { timingOf } from '../settings.js';
import type { ConnectTarget } from './connect-string.js';

export interface Visit extends ConnectTarget {
  /** By default a tick of one second, so that a request waits for ten. */
  timing?: Timing;
  capabilities?: readonly Capability[];
  credentials?: Credentials;
  signal?: AbortSignal;
  onEvent?(event: Event): void;
}

/**
 * Lends `work` clients of a running ensemble, outside any run and any history. They call the chroot `/`.
 * It ends in an InputError as soon as a server turns the credentials down.
 */
export async function visit<T>(env: Env, where: Visit, work: (clients: Clients, time: Time) => Promise<T>): Promise<T> {
  const { addresses, chroot: root, capabilities = [], timing = timingOf({ tickTime: '1000' }) } = where;
  const { credentials, signal } = where;
  const refusal = new AbortController();
  const recorder = new Recorder(env.clock, (event) => {
    where.onEvent?.(event);
    if (event.kind !== 'request' || !('error' in event) || event.error !== 'SessionClosedRequireSaslAuth') return;
    refusal.abort(new InputError('The ensemble requires a login that was not given.', 'Give it with --auth-file.'));
  });
  const net = new ProxyNet({ env, recorder });
  const nodes = addresses.map((client, at) => {
    net.route(
      at + 1,
      { client },
      credentials?.entryTo(client, {}, (error) => refusal.abort(error)),
    );
    return at + 1;
  });
  const time = new Time(env.clock, AbortSignal.any([refusal.signal, ...(signal ? [signal] : [])]));
  const cluster = { net, nodes, timing };
  const clients = new Clients({ time, random: env.random.fork('visit'), recorder, cluster, capabilities }, root);
  try {
    return await work(clients, time).finally(() => refusal.signal.throwIfAborted());
  } finally {
    await time.untilStopped(clients.closeAll());
    clients.abandonAll();
    await net.close();
  }
}
