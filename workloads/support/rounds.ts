import type { GeneratorContext } from '../../harness/generators.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import { removeTree } from '../../systems/zookeeper/client/recipes.js';

const ROUND_MS = 3000;
/** Long enough for several comparisons of the replicas to see what a round left behind. */
const ROUNDS_KEPT = 60;

export const roundOf = ({ now }: GeneratorContext): number => Math.floor(now() / ROUND_MS);

/**
 * Gives all workers a fresh folder every few seconds, and removes the old ones. An unanswered write can excuse odd
 * replies on its path for ever, so paths that stayed would be checked ever more loosely, and ever more slowly.
 */
export class Rounds {
  private entered?: number;

  /** `furnish` makes what a round's folder starts with, and gives whether it is all there. Every worker calls it. */
  constructor(
    private readonly client: Client,
    private readonly base: string,
    private readonly furnish: (folder: string, round: number) => Promise<boolean> = async () => true,
  ) {}

  /** Connects the client, and gives the round's folder once that is known to be there. */
  async enter(round: number): Promise<string | undefined> {
    const folder = `${this.base}/${round}`;
    if (!(await this.client.ensureConnected())) return undefined;
    if (round === this.entered) return folder;
    const created = await this.client.create(folder);
    if (created.type !== 'ok' && created.error !== 'NodeExists') return undefined;
    if (!(await this.furnish(folder, round))) return undefined;
    if (created.type === 'ok' && round >= ROUNDS_KEPT) await this.removeUpTo(round - ROUNDS_KEPT);
    this.entered = round;
    return folder;
  }

  private async removeUpTo(last: number): Promise<void> {
    const listing = await this.client.getChildren(this.base);
    for (const name of listing.type === 'ok' ? listing.value.children : []) {
      if (Number(name) <= last) await removeTree(this.client, `${this.base}/${name}`);
    }
  }
}
