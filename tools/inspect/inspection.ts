import { finding } from '../../checkers/zookeeper/sentences.js';
import type { Time } from '../../harness/time.js';
import { Trouble } from '../../harness/trouble.js';
import type { Id, NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Anomaly, Doubt } from '../../history/result.js';
import { NO_ID } from '../../systems/zookeeper/history/ids.js';
import { childOf } from '../../systems/zookeeper/history/paths.js';
import { probeWithSrvr } from '../../systems/zookeeper/targets/srvr.js';
import { walkTree } from '../../systems/zookeeper/walk.js';
import { agree, compare, type Looks } from './differences.js';
import type { LiveReplicas, Sight } from './replicas.js';
import { liveSessionsIn } from './sessions.js';

interface InspectionContext {
  time: Time;
  chroot: string;
  /** Sends a four-letter command. */
  ask(node: NodeId, command: string): Promise<string>;
}

const PATHS_IN_FLIGHT = 20;
const SECOND_LOOKS = 3;
const PAUSE_MS = 1000;
const EXAMPLES = 3;

const ownerOf = (sight: Sight): Id => ('stat' in sight ? sight.stat.ephemeralOwner : NO_ID);

/** One walk of the tree on all replicas at once, and then closer looks at whatever seemed wrong. */
export class Inspection {
  readonly anomalies: Anomaly[] = [];
  readonly doubts: Doubt[] = [];
  readonly changing: string[] = [];
  znodesRead = 0;
  private readonly differing: string[] = [];
  private readonly ephemerals: { path: string; owner: Id }[] = [];
  private readonly unreadable = new Map<string, string[]>();

  constructor(
    private readonly replicas: LiveReplicas,
    private readonly context: InspectionContext,
  ) {}

  async perform(): Promise<void> {
    await this.open();
    try {
      const cause = await this.replicas.mismatch();
      if (cause) throw new Trouble({ cause, nextStep: 'Give each server of one ensemble, once.' });
      await this.walk();
      await this.compareAgain();
      await this.findOrphans();
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      this.doubts.push(error.note);
    }
    for (const [error, paths] of this.unreadable) {
      this.doubts.push({
        cause: `${paths.length} znodes, and what is below them, could not be read (${error}), such as ${paths.slice(0, EXAMPLES).join(', ')}.`,
        nextStep:
          error === 'NoAuth' ? 'Give an identity that may read them, with --auth-file.' : "Read the servers' logs.",
      });
    }
  }

  private async open(): Promise<void> {
    const absent = (await this.replicas.open()).map(({ address }) => address).join(', ');
    const [first, second] = this.replicas.all;
    const nextStep = 'Check that these are client ports with no TLS, and that the servers are in a quorum.';
    if (!first) throw new InputError(`No session could be opened on ${absent}.`, nextStep);
    if (absent) this.doubts.push({ cause: `No session could be opened on ${absent}, so it was not read.`, nextStep });
    else if (!second && (await probeWithSrvr((text) => this.context.ask(first.node, text))) !== 'standalone') {
      this.doubts.push({ cause: 'One server has none to be compared with.', nextStep: 'Give the address of each.' });
    }
  }

  private async walk(): Promise<void> {
    const { replicas } = this;
    await walkTree(['/'], PATHS_IN_FLIGHT, async (path) => {
      const sights = await replicas.look(path);
      const errors = sights.flatMap((sight) => ('error' in sight ? sight.error : []));
      // Without a Stat, no later look could tell a znode that one replica lacks from one that comes and goes.
      if (errors.length === sights.length) {
        this.cannotRead(path, errors.find((error) => error !== 'NoNode') ?? 'NoNode');
        return [];
      }
      if (!agree(sights)) this.differing.push(path);
      this.znodesRead++;
      for (const owner of new Set(sights.map(ownerOf))) if (owner !== NO_ID) this.ephemerals.push({ path, owner });
      if (!sights.some((sight) => !('stat' in sight) || sight.stat.numChildren > 0)) return [];
      // Each server keeps figures of its own there.
      return (await replicas.children(path)).filter((name) => this.whole(childOf(path, name)) !== '/zookeeper');
    });
  }

  private cannotRead(path: string, error: string): void {
    if (error === 'NoNode' && path === '/')
      throw new InputError(`${this.context.chroot} does not exist.`, 'Check the path.');
    if (error === 'NoNode') return;
    const paths = this.unreadable.get(error) ?? [];
    paths.push(this.whole(path));
    this.unreadable.set(error, paths);
  }

  /** Replicas of a busy ensemble differ all the time, for a moment. */
  private async compareAgain(): Promise<void> {
    let suspects = this.differing;
    for (let round = 0; round < SECOND_LOOKS && suspects.length > 0; round++) {
      await this.context.time.sleep(round * PAUSE_MS);
      const looks = [await this.lookAt(suspects), await this.lookAt(suspects), await this.lookAt(suspects)];
      suspects = suspects.filter((path, at) => !this.isSettled(path, looks.map((look) => look[at]) as Looks));
    }
    for (const path of suspects) this.changing.push(this.whole(path));
  }

  private isSettled(path: string, looks: Looks): boolean {
    const comparison = compare(looks);
    if (comparison.kind === 'unrelated') {
      throw new Trouble({
        cause: "The servers' zxids do not advance together, so their trees cannot be compared.",
        nextStep: 'Give the servers of one ensemble, all in its quorum.',
      });
    }
    if (comparison.kind === 'different') {
      const { contrast, steady, other } = comparison;
      const [here, there] = [steady, other].map((at) => this.replicas.all[at]?.address);
      const facts = { ...contrast, path: this.whole(path), here, there, when: '', more: '' };
      this.anomalies.push({ ...finding('diverged-replica', facts, []), cause: contrast.cause });
    }
    return comparison.kind !== 'changing';
  }

  /** A session that has just expired is gone from the leader's list a moment before its znodes go. */
  private async findOrphans(): Promise<void> {
    let suspects = this.ephemerals.map((ephemeral) => ({ ...ephemeral, holders: '' }));
    for (let round = 0; round < SECOND_LOOKS && suspects.length > 0; round++) {
      await this.context.time.sleep(round === 0 ? 0 : PAUSE_MS);
      const live = await this.liveSessions();
      suspects = suspects.filter(({ owner }) => !live.has(owner));
      const looks = await this.lookAt(suspects.map(({ path }) => path));
      suspects = suspects.flatMap((suspect, at) => {
        const holders = this.replicas.all.filter((_, place) => ownerOf(looks[at]?.[place] as Sight) === suspect.owner);
        return holders.length > 0 ? [{ ...suspect, holders: holders.map(({ address }) => address).join(', ') }] : [];
      });
    }
    for (const { path, owner, holders } of suspects) {
      const found = finding(
        'orphaned-ephemeral/unknown-session',
        { path: this.whole(path), holders, session: owner },
        [],
      );
      this.anomalies.push({ ...found, evidence: undefined });
    }
  }

  /** Only a list that has our own sessions on every server is whole, and is that of this ensemble's present leader. */
  private async liveSessions(): Promise<Set<Id>> {
    const { replicas, context } = this;
    for (let tries = 0; tries < SECOND_LOOKS; tries++) {
      await replicas.barrier();
      for (const { node } of replicas.all) {
        const live = liveSessionsIn(await context.ask(node, 'dump'));
        if (live && replicas.all.every(({ client }) => live.has(client.session?.id ?? NO_ID))) return live;
      }
    }
    throw new Trouble({
      cause: `The owners of ${this.ephemerals.length} ephemeral nodes could not be checked: no server gave a whole list of sessions.`,
      nextStep:
        "Give the leader's address too, and have `dump` in its 4lw.commands.whitelist. Local sessions hide the list.",
    });
  }

  /** Passes a barrier first. */
  private async lookAt(paths: string[]): Promise<Sight[][]> {
    if (paths.length > 0) await this.replicas.barrier();
    const looks: Sight[][] = [];
    for (let first = 0; first < paths.length; first += PATHS_IN_FLIGHT) {
      const batch = paths.slice(first, first + PATHS_IN_FLIGHT);
      looks.push(...(await Promise.all(batch.map((path) => this.replicas.look(path)))));
    }
    return looks;
  }

  /** The path with the chroot before it. */
  private whole(path: string): string {
    return this.context.chroot && path === '/' ? this.context.chroot : this.context.chroot + path;
  }
}
