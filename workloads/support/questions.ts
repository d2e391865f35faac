import { distinct } from '../../history/collections.js';
import { PERMISSIONS } from '../../protocol/codes.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { WorkerContext } from '../../systems/zookeeper/client/clients.js';
import type { CallName } from '../../systems/zookeeper/client/dialect.js';
import { breaksOff } from '../../systems/zookeeper/client/outcomes.js';
import type { Clause } from '../../systems/zookeeper/history/contract.js';
import type { Acl, Answer, Arguments } from '../../systems/zookeeper/history/requests.js';

/** A request got no answer that tells anything. */
export class BrokenOff extends Error {}

const CONFIG = '/zookeeper/config';
const DAY_MS = 86_400_000;
/** No client has this address, which is set aside for documents. Nothing is sent to it. */
const ANOTHER_ADDRESS = '203.0.113.1';
/** A leader looks for what to remove every 250 ms. Counting looks, and not time, allows for a slow machine. */
const REAPING = { looks: 50, everyMs: 100 };

const entry = (scheme: string, id: string, perms: number = PERMISSIONS.all): Acl => ({ perms, scheme, id });

/** Puts one question of the contract to a server, on a session with no login, and spells out the answer. */
export class Questions implements Record<Clause, () => Promise<string>> {
  /** `folder` is there, and empty. */
  constructor(
    private readonly client: Client,
    private readonly folder: string,
    private readonly context: WorkerContext,
  ) {}

  'own-znodes'(): Promise<string> {
    return this.ask('getChildNames', { path: '/zookeeper' }, ({ children }) => children.join(', '));
  }

  async 'reserved-znodes'(): Promise<string> {
    const paths = ['/', '/zookeeper', '/zookeeper/quota', CONFIG];
    // No znode has this version, so even a server that would allow it deletes nothing.
    return distinct(await Promise.all(paths.map((path) => this.ask('delete', { path, version: -2 })))).join(', ');
  }

  'config-acl'(): Promise<string> {
    return all(this.aclOf(CONFIG), this.ask('setData', { path: CONFIG, data: '', version: -2 }));
  }

  'config-data'(): Promise<string> {
    // A standalone server has no list.
    const form = this.context.nodes.length === 1 ? /^(server\.|$)/ : /^(server\.\d+=.+\n){2,}version=[\da-f]+$/;
    return this.ask('getData', { path: CONFIG }, ({ data }) => (form.test(data) ? 'the members and a version' : data));
  }

  async 'auth-scheme'(): Promise<string> {
    const acl = [entry('auth', '')];
    const before = await this.create('a', { acl });
    await this.logIn();
    return all(before, this.create('b', { acl }), this.aclOf(`${this.folder}/b`));
  }

  async 'ip-scheme'(): Promise<string> {
    await this.create('a', { acl: [entry('ip', '0.0.0.0/0')] });
    await this.create('b', { acl: [entry('ip', ANOTHER_ADDRESS)] });
    return all(
      ...['a', 'b'].map((name) => this.ask('getData', { path: `${this.folder}/${name}` })),
      this.create('c', { acl: [entry('ip', 'nowhere')] }),
    );
  }

  async 'stored-acl'(): Promise<string> {
    const reader = entry('world', 'anyone', PERMISSIONS.read);
    await this.create('a', { acl: [reader, entry('digest', this.client.login.id), reader] });
    return all(this.aclOf(`${this.folder}/a`), this.create('b', { acl: [entry('digest', 'someone')] }));
  }

  /** It is recorded, since it explains why the server then hangs up. */
  async 'unknown-scheme'(): Promise<string> {
    const outcome = await this.client.send('addAuth', { scheme: 'nonesuch', credentials: '' });
    if (breaksOff(outcome)) throw new BrokenOff();
    const { node } = this.client;
    if (node !== undefined) await this.client.resume(node);
    return outcome.type === 'ok' ? 'ok' : outcome.error;
  }

  async 'who-am-i'(): Promise<string> {
    await this.logIn();
    return this.ask('whoAmI', {}, ({ identities }) =>
      identities
        .map(({ scheme, id }) => (scheme === 'ip' ? scheme : `${scheme}:${this.spell(id)}`))
        .sort()
        .join(', '),
    );
  }

  async 'multi-list'(): Promise<string> {
    const { folder } = this;
    await all(this.create('a'), this.create('closed', { acl: [entry('world', 'anyone', PERMISSIONS.write)] }));
    return this.ask('multiList', { paths: [folder, `${folder}/missing`, `${folder}/closed`] }, ({ listings }) =>
      listings.map((listing) => [listing].flat().join(', ')).join('; '),
    );
  }

  async 'all-ephemerals'(): Promise<string> {
    await all(this.create('a', { mode: 'ephemeral' }), this.create('b', { mode: 'ephemeral' }), this.create('c'));
    return this.ask('getEphemerals', { prefix: '/' }, ({ paths }) =>
      paths.join(', ').replaceAll(`${this.folder}/`, ''),
    );
  }

  async timeouts(): Promise<string> {
    const { client, context } = this;
    const { minSessionMs, maxSessionMs } = context.timing;
    const answers: string[] = [];
    const asker = context.newClient({ root: '' });
    for (const [timeoutMs, limit, name] of [
      [1, minSessionMs, 'minSessionTimeout'],
      [DAY_MS, maxSessionMs, 'maxSessionTimeout'],
    ] as const) {
      const outcome = client.node === undefined ? undefined : await asker.connect(client.node, { timeoutMs });
      if (outcome?.type !== 'ok') throw new BrokenOff();
      await asker.close();
      answers.push(outcome.value.grantedMs === limit ? name : `${outcome.value.grantedMs} ms`);
    }
    return all(...answers);
  }

  'longest-ttl'(): Promise<string> {
    return all(
      this.create('a', { mode: 'ttl', ttlMs: 2 ** 40 - 1 }),
      this.create('b', { mode: 'ttl', ttlMs: 2 ** 40 }),
    );
  }

  /** One connection lasts no longer than one leader does, so that leader has had all of the time. */
  async reaping(): Promise<string> {
    const { client, folder, context } = this;
    const [container, lapsed] = [{ mode: 'container' }, { mode: 'ttl', ttlMs: 1 }] as const;
    const step = (name: string, kind?: Partial<Arguments<'create'>>) =>
      ({ f: 'create', path: `${folder}/${name}`, data: '', mode: 'persistent', ...kind }) as const;
    const remove = (name: string) => ({ f: 'delete', path: `${folder}/${name}`, version: -1 }) as const;
    const steps = [
      step('lasting', { mode: 'ttl', ttlMs: DAY_MS }),
      step('unused', container),
      ...[step('occupied', container), step('occupied/a')],
      ...[step('occupied-lapsed', lapsed), step('occupied-lapsed/a')],
      ...[step('emptied', container), step('emptied/a'), remove('emptied/a')],
      step('lapsed', lapsed),
      // A plain znode that has the path of a container, and is then emptied as well.
      ...[step('plain', container), remove('plain'), step('plain'), step('plain/a'), remove('plain/a')],
    ];
    await this.ask('multi', { steps });
    let kept = '';
    for (let look = 0; look < REAPING.looks && /^$|emptied|(^| )lapsed/.test(kept); look++) {
      await context.time.sleep(REAPING.everyMs);
      if (!(await client.barrier())) throw new BrokenOff();
      kept = await this.ask('getChildNames', { path: folder }, ({ children }) => children.join(', ') || 'none');
    }
    return kept;
  }

  /** The checkers of requests know only the run's own root, so these are not recorded. */
  private async ask<F extends CallName>(
    f: F,
    args: Arguments<F>,
    spell: (answer: Answer<F>) => string = () => 'ok',
  ): Promise<string> {
    const outcome = await this.client.send(f, args, { unrecorded: true });
    if (breaksOff(outcome)) throw new BrokenOff();
    return outcome.type === 'ok' ? spell(outcome.value) : outcome.error;
  }

  private create(name: string, rest: Partial<Arguments<'create'>> = {}): Promise<string> {
    return this.ask('create', { path: `${this.folder}/${name}`, data: '', mode: 'persistent', ...rest });
  }

  private aclOf(path: string): Promise<string> {
    return this.ask('getAcl', { path }, ({ acl }) =>
      acl.map(({ scheme, id, perms }) => `${scheme}:${this.spell(id)}:${perms}`).join(', '),
    );
  }

  private async logIn(): Promise<void> {
    const outcome = await this.client.send('addAuth', { scheme: 'digest', credentials: this.client.login.credentials });
    if (outcome.type !== 'ok') throw new BrokenOff();
  }

  private spell(id: string): string {
    const { login } = this.client;
    return id === login.id ? 'LOGIN' : id.replace(login.id.replace(/:.*/, ''), 'USER');
  }
}

async function all(...answers: (string | Promise<string>)[]): Promise<string> {
  return (await Promise.all(answers)).join('; ');
}
