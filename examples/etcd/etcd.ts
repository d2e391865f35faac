// etcd as a System: how to start a member, how to ask for its role, and a client.
import type { ClientsContext, NodeLayout, System, Target } from 'zooquake';

const TICK_MS = 100;
const PATIENCE_MS = 10 * TICK_MS;

const url = ({ host, port }: { host: string; port: number }): string => `http://${host}:${port}`;
const encoded = (text: string): string => Buffer.from(text).toString('base64');

function flagsOf({ id, listen, advertised, peers }: NodeLayout): Record<string, string | number> {
  const members = advertised ? [advertised, ...peers] : peers;
  return {
    name: `n${id}`,
    'data-dir': 'data',
    'listen-client-urls': url(listen.client),
    'advertise-client-urls': url(listen.client),
    'listen-peer-urls': url(listen.quorum),
    'initial-advertise-peer-urls': url(advertised?.quorum ?? listen.quorum),
    'initial-cluster': members.map((member) => `n${member.id}=${url(member.quorum)}`).join(','),
    'heartbeat-interval': TICK_MS / 2,
    'election-timeout': 5 * TICK_MS,
  };
}

const target: Target = {
  subject: { name: 'etcd', sha256: {} },
  capabilities: [],
  // The id of an etcd cluster is a hash of its members' addresses, so all must be given the same ones.
  sharesAddresses: true,
  // Faults last around `syncLimit` ticks, and a node is given several times `initLimit` ticks to recover.
  timing: () => ({ tickMs: TICK_MS, initLimit: 30, syncLimit: 10, minSessionMs: TICK_MS, maxSessionMs: PATIENCE_MS }),
  launch: (layout) => ({
    files: {},
    command: 'etcd',
    args: Object.entries(flagsOf(layout)).map(([flag, value]) => `--${flag}=${value}`),
  }),
  async probe(ask) {
    const status = await ask('POST /v3/maintenance/status HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}');
    const [member, leader] = [/"member_id":"(\d+)"/, /"leader":"(\d+)"/].map((field) => field.exec(status)?.[1]);
    return leader === undefined ? 'none' : leader === member ? 'leader' : 'follower';
  },
};

/** Talks to etcd's JSON gateway. It never retries, so that the history shows just what was sent. */
export class EtcdClient {
  constructor(private readonly cluster: ClientsContext['cluster']) {}

  /** Gives null for a key that was never written, and undefined if there was no answer. */
  async get(node: number, key: string, serializable: boolean): Promise<string | null | undefined> {
    const reply = await this.post<{ kvs?: { value: string }[] }>(node, 'range', { key: encoded(key), serializable });
    const value = reply?.kvs?.[0]?.value;
    return reply && (value === undefined ? null : Buffer.from(value, 'base64').toString());
  }

  /** Gives whether it was acknowledged. If not, it may still take effect. */
  async put(node: number, key: string, value: string): Promise<boolean> {
    return (await this.post(node, 'put', { key: encoded(key), value: encoded(value) })) !== undefined;
  }

  private async post<Reply>(node: number, method: string, request: object): Promise<Reply | undefined> {
    // This address leads through the run's network, where faults apply.
    const address = await this.cluster.net.address('client', node, 'client');
    const options = { method: 'POST', body: JSON.stringify(request), signal: AbortSignal.timeout(PATIENCE_MS) };
    try {
      const response = await fetch(`${url(address)}/v3/kv/${method}`, options);
      const reply = (await response.json()) as Reply;
      return response.ok ? reply : undefined;
    } catch {
      return undefined;
    }
  }
}

export const etcd: System<EtcdClient> = {
  name: 'etcd',
  target: () => target,
  clients: ({ cluster }) => ({ make: () => new EtcdClient(cluster) }),
  takesWrites: (client, node) => client.put(node, 'probe', 'x'),
};
