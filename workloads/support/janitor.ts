import type { Client } from '../../systems/zookeeper/client/client.js';
import type { WorkerContext } from '../../systems/zookeeper/client/clients.js';
import { removeTree } from '../../systems/zookeeper/client/recipes.js';

/** Long enough for a recovery or a snapshot to meet what an operation left. */
const FOLDERS_KEPT = 4;

/** Removes a worker's older folders, so that the tree stays bounded. It is logged in, and so passes their ACLs. */
export class Janitor {
  readonly client: Client;
  private readonly folders: string[] = [];
  private loggedIn: Client['session'];

  constructor(private readonly context: WorkerContext) {
    this.client = context.newClient();
  }

  /** Makes room for a folder that is about to be made. Gives whether it could. */
  async adopt(folder: string): Promise<boolean> {
    const { client, folders } = this;
    if (!(await client.ensureConnected())) return false;
    if (this.loggedIn !== client.session && this.context.capabilities.includes('digest-logins')) {
      const login = await client.send('addAuth', { scheme: 'digest', credentials: client.login.credentials });
      if (login.type !== 'ok') return false;
      this.loggedIn = client.session;
    }
    // One that is in the way goes to the back, so that it cannot stop the work.
    for (const oldest of folders.splice(0, Math.min(2, folders.length + 1 - FOLDERS_KEPT))) {
      if (!(await removeTree(client, oldest))) folders.push(oldest);
    }
    if (client.node !== undefined) folders.push(folder);
    return client.node !== undefined;
  }
}
