import type { Env } from '../../../harness/env.js';
import { Recorder } from '../../../harness/recorder.js';
import { Time } from '../../../harness/time.js';
import type { Event } from '../../../history/event.js';
import type { Capability, Timing } from '../../../history/notes.js';
import { ProxyNet } from '../../../runtimes/proxy/proxy-net.js';
import { Clients } from '../client/clients.js';
import { timingOf } from '../settings.js';
import type { ConnectTarget } from './connect-string.js';

export interface Visit extends ConnectTarget {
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
  const net = new ProxyNet({ env, recorder });
  const nodes = addresses.map((client, at) => {
    net.route(at + 1, { client });
    return at + 1;
  });
  const time = new Time(env.clock, where.signal ?? new AbortController().signal);
  const cluster = { net, nodes, timing };
  const clients = new Clients({ time, random: env.random.fork('visit'), recorder, cluster, capabilities }, root);
  try {
    return await work(clients, time);
  } finally {
    await time.untilStopped(clients.closeAll());
    clients.abandonAll();
    await net.close();
  }
}
