// The moves that bugs of client libraries share.

import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Claim, LockKind } from '../../systems/zookeeper/history/library-notes.js';
import type { Contender } from '../../systems/zookeeper/libraries/contender.js';
import type { Contest } from '../../systems/zookeeper/libraries/contest.js';
import { contestOf, PATHS, PLACES, Referee, UNRECORDED } from '../../systems/zookeeper/libraries/contest.js';
import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import type { Scenario } from '../support/scenario.js';
import type { Stage } from '../support/stage.js';

export const SESSION_MS = 4000;
const ZNODES_IN_A_MULTI = 200;

/** The servers are not the subject, so one sound node will do. */
export function ofLibrary(
  affected: string,
  fixed: string,
): Pick<Scenario, 'nodes' | 'affected' | 'control' | 'fixedIn'> {
  const zookeeper = '3.9.6';
  const fixedIn = [parseClient(fixed).version];
  return { nodes: 1, fixedIn, affected: { zookeeper, client: affected }, control: { zookeeper, client: fixed } };
}

export class ClientStage {
  readonly referee: Referee;

  private constructor(
    private readonly stage: Stage,
    readonly contest: Contest,
    readonly node: NodeId,
  ) {
    this.referee = new Referee(stage.run);
  }

  /** The first step: forms the ensemble. */
  static async form(stage: Stage): Promise<ClientStage> {
    const { leader } = await stage.form();
    const contest = contestOf(stage.run);
    if (contest) return new ClientStage(stage, contest, leader);
    throw new InputError('This scenario needs a client library.', 'Name one as the `client` of its subjects.');
  }

  /** Starts a contender, and waits until it has a session. */
  join(): Promise<Contender> {
    return this.stage.step('a contender connects', async () => {
      const contender = await this.contest.join();
      await this.stage.until(() => contender.status?.session);
      return contender;
    });
  }

  /** Waits until the election and the locks have this many znodes among them. */
  queued(count: number): Promise<unknown> {
    return this.stage.until(async () => (await this.referee.readLockZnodes())?.length === count);
  }

  async leads(contender: Contender): Promise<void> {
    await contender.elect(PATHS.election);
    await this.stage.until(() => contender.holds(PATHS.election));
  }

  async takes(contender: Contender, kind: LockKind): Promise<Claim> {
    const claim = await contender.acquire(kind === 'mutex' ? PATHS.mutex : PATHS.readWrite, kind);
    if (!claim) throw new Error(`copy ${contender.copy} failed to acquire its lock`);
    return claim;
  }

  /** Makes these children of the cached znode. */
  async fillCachedTree(names: string[]): Promise<void> {
    await this.stage.until(() => this.referee.connect());
    for (let at = 0; at < names.length; at += ZNODES_IN_A_MULTI) {
      const steps = names
        .slice(at, at + ZNODES_IN_A_MULTI)
        .map((name) => ({ f: 'create', path: `${PLACES.cache}/${name}`, data: '', mode: 'persistent' }) as const);
      await this.stage.must(this.referee.client.send('multi', { steps }, { ...UNRECORDED, patienceMs: 10_000 }));
    }
  }
}
