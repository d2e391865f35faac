import type { Address, Env } from '../../../harness/env.js';
import { askDirectly } from '../../../harness/probe.js';
import type { Time } from '../../../harness/time.js';
import type { NodeId } from '../../../history/ids.js';
import { InputError } from '../../../history/input-error.js';
import type { Capability, Timing } from '../../../history/notes.js';
import type { Client, Session } from '../client/client.js';
import type { Clients } from '../client/clients.js';
import { timingOf } from '../settings.js';
import { capabilitiesOf } from '../targets/releases.js';
import { formatAddress } from './connect-string.js';
import { mismatchAmong, type Reachable } from './strangers.js';
import { type Visit, visit } from './visit.js';

/** What a running ensemble shows of itself. */
export interface Survey {
  /** The distinct versions that its servers name. Empty unless they all answer `srvr` as ZooKeeper does. */
  versions: string[];
  capabilities: Capability[];
  timing: Timing;
}

const PATIENCE_MS = 3000;
const LONG_SESSION_MS = 600_000;
const LIKELY_TICK_MS = { least: 200, most: 3000 };

/** For a server that names no version: a request that changes nothing, and that only a capable server answers. */
const PROBES: Partial<Record<Capability, (client: Client) => Promise<{ type: string }>>> = {
  multi: (client) => client.send('multi', { steps: [{ f: 'check', path: '/', version: -1 }] }),
  'multi-read': (client) => client.send('multiRead', { paths: ['/'] }),
  'persistent-watches': (client) => client.send('addWatch', { path: '/', recursive: false }),
};

/** The capabilities that a version implies. The rest depend on settings and clocks that we cannot see, or on our running the nodes. */
const TOLD_BY_VERSION = [
  'read-zxid',
  'sequence-counts-creates',
  'create2',
  'remove-watches',
  'tree-queries',
  ...Object.keys(PROBES),
];

class Surveyor {
  private readonly nodes: NodeId[];

  constructor(
    private readonly env: Env,
    private readonly where: Visit,
    private readonly clients: Clients,
    private readonly time: Time,
  ) {
    this.nodes = where.addresses.map((_, at) => at + 1);
  }

  async survey(): Promise<Survey> {
    for (const node of this.nodes) await this.expectReachable(node);
    const maxSessionMs = await this.grantFor(LONG_SESSION_MS);
    const minSessionMs = await this.grantFor(1);
    await this.expectOneEnsemble();
    await this.expectDistinct();
    await this.expectChroot();
    const versions = await this.versions();
    const capabilities = versions.length > 0 ? commonCapabilities(versions) : await this.probeCapabilities();
    // Unless it is set, the shortest session is two ticks.
    const likelyTickMs = Math.min(Math.max(minSessionMs / 2, LIKELY_TICK_MS.least), LIKELY_TICK_MS.most);
    const tickTime = /^tickTime=(\d+)/m.exec(await this.ask(1, 'conf'))?.[1] ?? `${likelyTickMs}`;
    return { versions, capabilities, timing: { ...timingOf({ tickTime }), minSessionMs, maxSessionMs } };
  }

  private address(node: NodeId): Address {
    return this.where.addresses[node - 1] as Address;
  }

  private ask(node: NodeId, command: string): Promise<string> {
    const address = this.address(node);
    return askDirectly(this.env, address, command, PATIENCE_MS, this.where.credentials?.entryTo(address));
  }

  private async expectReachable(node: NodeId): Promise<void> {
    try {
      (await this.env.network.dial(this.address(node))).end();
    } catch (error) {
      const { code, message } = error as Error & { code?: string };
      throw new InputError(
        `Cannot reach ${formatAddress(this.address(node))}: ${code ?? message}.`,
        'Check the address, or leave out a server that is down.',
      );
    }
  }

  /** Tries for a while, since the ensemble may be electing a leader. */
  private async insist(node: NodeId, attempt: () => Promise<boolean>): Promise<void> {
    if (await this.time.poll({ everyMs: PATIENCE_MS / 6, withinMs: PATIENCE_MS }, attempt)) return;
    throw new InputError(
      `${formatAddress(this.address(node))} takes connections, but gives no session.`,
      'Check that the ensemble has a quorum, and its maxClientCnxns. A port with TLS needs --tls-ca, and may need --tls-cert.',
    );
  }

  private async open(node: NodeId, timeoutMs?: number): Promise<Client> {
    const client = this.clients.make('surveyor');
    await this.insist(node, async () => (await client.connect(node, { timeoutMs })).type === 'ok');
    return client;
  }

  private async grantFor(timeoutMs: number): Promise<number> {
    const client = await this.open(1, timeoutMs);
    const { grantedMs } = client.session as Session;
    await client.close();
    return grantedMs;
  }

  /** The servers of two ensembles would look like one that loses writes. Within one, a session can move to each. */
  private async expectOneEnsemble(): Promise<void> {
    const client = await this.open(1);
    for (const node of this.nodes.slice(1)) {
      // The session must not expire while a silent server keeps us waiting.
      await (await this.open(node)).close();
      await this.insist(node, async () => (await client.resume(node)).type === 'ok' || !client.session);
      if (client.session) continue;
      throw new InputError(
        `${formatAddress(this.address(node))} does not know a session that ${formatAddress(this.address(1))} gave.`,
        'Give the servers of one ensemble. If it has localSessionsEnabled=true, it cannot be tested.',
      );
    }
    await client.close();
  }

  private async expectDistinct(): Promise<void> {
    const servers = await Promise.all(
      this.nodes.map(async (node) => ({
        node,
        address: formatAddress(this.address(node)),
        client: await this.open(node),
      })),
    );
    const reconnect = ({ node, client }: Reachable): Promise<void> =>
      this.insist(node, async () => (await client.connect(node)).type === 'ok');
    const mismatch = await mismatchAmong(servers, reconnect);
    await Promise.all(servers.map(({ client }) => client.close()));
    if (mismatch) throw new InputError(mismatch, 'Give each server of one ensemble, once.');
  }

  private async expectChroot(): Promise<void> {
    // Opening a session is a write, so the first read is up to date.
    const client = await this.open(1);
    const found = await client.send('exists', { path: '/' });
    await client.close();
    if (found.type === 'fail' && found.error === 'NoNode') {
      throw new InputError(`The chroot ${this.where.chroot} does not exist.`, 'Create it, or leave it out.');
    }
  }

  private async versions(): Promise<string[]> {
    const answers = await Promise.all(this.nodes.map((node) => this.ask(node, 'srvr')));
    // Releases add the hash of their commit or the number of their revision.
    const versions = answers.map((answer) =>
      /^Zookeeper version: (\d+\.\d+\.\d+[\w.-]*?)(?:--?[\da-f]+)?(?:,|\s)/.exec(answer)?.at(1),
    );
    return versions.every((version) => version !== undefined) ? [...new Set(versions)] : [];
  }

  /** A server may hang up on a request that it does not know, or never answer it, so each has a session of its own. */
  private async probeCapabilities(): Promise<Capability[]> {
    const found = Object.entries(PROBES).map(async ([capability, probe]) => {
      for (const node of this.nodes) {
        const client = await this.open(node);
        client.patienceMs = PATIENCE_MS;
        if ((await probe(client)).type !== 'ok') return [];
        await client.close();
      }
      return [capability as Capability];
    });
    return (await Promise.all(found)).flat();
  }
}

function commonCapabilities(versions: string[]): Capability[] {
  const lists = versions.map(capabilitiesOf);
  return (TOLD_BY_VERSION as Capability[]).filter((capability) => lists.every((list) => list.includes(capability)));
}

/** Learns what a running ensemble can do, and changes no znode. What rules out testing it is an InputError. */
export function surveyEnsemble(env: Env, where: Visit, signal?: AbortSignal): Promise<Survey> {
  return visit(env, { ...where, signal }, (clients, time) => new Surveyor(env, where, clients, time).survey());
}
