import type { Event } from '../../history/event.js';
import type { Capability, Timing } from '../../history/notes.js';
import { Clients } from '../client/clients.js';
import { type Env, LOOPBACK } from '../env.js';
import { Links } from '../links/links.js';
import { Recorder } from '../recorder.js';
import { timingOf } from '../settings.js';
import { Time } from '../time.js';
import type { Whereabouts } from './connect-string.js';

export interface Visit extends Whereabouts {
  /** By default a tick of one second, so that a request waits for ten. */
  timing?: Timing;
  capabilities?: readonly Capability[];
  signal?: AbortSignal;
  onEvent?(event: Event): void;
}

/** Lends `work` clients of a running ensemble, outside any run and any history. They call the chroot `/`. */
export async function visit<T>(env: Env, where: Visit, work: (clients: Clients, time: Time) => Promise<T>): Promise<T> {
  const { addresses, chroot: root, capabilities = [], timing = timingOf({ tickTime: '1000' }) } = where;
  const recorder = new Recorder(env.clock, (event) => where.onEvent?.(event));
  const links = new Links({ env, recorder, host: LOOPBACK, readsPeerPackets: false, trace: 'moments' });
  const nodes = addresses.map((client, at) => {
    links.route(at + 1, { client, quorum: client, election: client });
    return at + 1;
  });
  const time = new Time(env.clock, where.signal ?? new AbortController().signal);
  const cluster = { links, nodes, timing };
  const clients = new Clients({ time, random: env.random.fork('visit'), recorder, cluster, capabilities, root });
  try {
    return await work(clients, time);
  } finally {
    await time.untilStopped(clients.closeAll());
    clients.abandonAll();
    await links.close();
  }
}
