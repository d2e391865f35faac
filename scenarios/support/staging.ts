// Moves that many scenarios share. Each checks that what it stages really happened, and throws if it did not, so call
// them inside a step.

import type { Packet } from '../../harness/packets.js';
import type { ActiveDiskRule, DiskRule, FileOperation } from '../../harness/runtime.js';
import type { Settings } from '../../harness/target.js';
import type { NodeId } from '../../history/ids.js';
import { majorityOf } from '../../history/ids.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { CatchUp } from '../../systems/zookeeper/history/notes.js';
import type { Outcome } from '../../systems/zookeeper/history/requests.js';
import { BALLAST, cutOff, depose, TOO_MANY_FOR_A_DIFF, whileUnheard } from '../../systems/zookeeper/moves.js';
import type { Roles, Stage } from './stage.js';

export { cutOff, TOO_MANY_FOR_A_DIFF } from '../../systems/zookeeper/moves.js';

/** How a leader brings a follower up to date. */
export type CatchUpKind = CatchUp['how'];

/** A leader and its followers keep faith with each other while packets are held or a disk is blocked. */
export const PATIENT_SETTINGS: Settings = { initLimit: '50', syncLimit: '100' };
/** What `outrunFollowers` needs: from 3.5, a leader would otherwise catch a follower up from its log on disk. */
export const SNAPSHOT_SETTINGS: Settings = { ...PATIENT_SETTINGS, snapshotSizeFactor: '-1' };
export const FREQUENT_SNAPSHOT_SETTINGS: Settings = { ...PATIENT_SETTINGS, snapCount: '100' };

/** For a server to finish a write to its disk, where no packet tells of that. */
const DISK_WRITE_MS = 500;

/** The first write to a snapshot's file comes at a node with this data. */
const FILE_BUFFER_OVERFLOW = 'x'.repeat(20_000);

/**
 * In place of `stage.form()`: starts a bare majority in which `leader` has the highest id, and so wins. The rest stay
 * down.
 */
export async function formUnder(stage: Stage, leader: NodeId): Promise<Roles> {
  const nodes = stage.cluster.roster.voters;
  const majority = majorityOf(nodes.length);
  const voters = nodes.filter((node) => node <= leader).slice(-majority);
  if (voters.length < majority || !voters.includes(leader)) {
    throw new RangeError(`Only the nodes from ${majority} to ${nodes.length} can win a first election, not ${leader}`);
  }
  const roles = await stage.form(voters);
  await stage.step(`node ${leader} leads`, () => electAmong(stage, voters, leader));
  return roles;
}

/** Starts those of the nodes that are down, and waits until all serve. It opens no session, so it writes nothing. */
export async function electAmong(stage: Stage, nodes: readonly NodeId[], winner?: NodeId): Promise<void> {
  await Promise.all(nodes.map((node) => stage.cluster.start(node)));
  await Promise.all(nodes.map((node) => stage.serving(node)));
  const { leader } = await stage.roles();
  if (winner !== undefined && leader !== winner) throw new Error(`node ${leader} was elected, and not node ${winner}`);
}

export async function killAll({ cluster }: Stage): Promise<void> {
  await Promise.all(cluster.nodes.map((node) => cluster.kill(node)));
}

/** Makes the running nodes elect again, with no restart. */
export async function newEpoch(stage: Stage): Promise<Roles> {
  const { leader } = await stage.roles();
  await depose(stage.cluster, leader, (ask) => stage.until(ask));
  return stage.roles();
}

/** Leaves the write that `send` makes in the leader's log and in no other, and every node down. Gives its proposal. */
export async function leaderOnlyWrite(stage: Stage, leader: NodeId, send: () => Promise<unknown>): Promise<Packet> {
  const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL' });
  const { sent, proposal } = await whileUnheard(stage.cluster, leader, stage.cluster.nodes, async () => {
    const sent = send();
    const proposal = await proposals.first();
    // `send` may make many writes, and the leader must have had time to log the last.
    for (let seen = 0; seen < proposals.seen.length; await stage.allow(DISK_WRITE_MS)) seen = proposals.seen.length;
    await killAll(stage);
    return { sent, proposal };
  });
  await sent;
  return proposal;
}

/**
 * Leaves the write that `send` makes in the leader's log and in no other. The leader is then cut off, with no restart,
 * and the others elect one of themselves. Gives what ends the cut.
 */
export async function deposedWithWrite(
  stage: Stage,
  leader: NodeId,
  send: () => Promise<unknown>,
): Promise<() => void> {
  const { cluster } = stage;
  const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL' });
  const heal = await whileUnheard(cluster, leader, cluster.nodes, async () => {
    void send();
    await proposals.first();
    await stage.allow(DISK_WRITE_MS);
    return cutOff(stage, leader);
  });
  await stage.until(async () => ((await cluster.leader()) ?? leader) !== leader);
  await electAmong(
    stage,
    cluster.nodes.filter((node) => node !== leader),
  );
  return heal;
}

/** Makes a write, and waits until a follower has acknowledged it, and so has it in its log. */
export async function loggedBy(
  stage: Stage,
  follower: NodeId,
  send: () => Promise<Outcome<'create' | 'setData'>>,
): Promise<void> {
  const acks = stage.links.watch({ from: follower, type: 'ACK' });
  const { zxid } = await stage.must(send());
  await acks.first({ zxid });
  acks.stop();
}

/** Takes a client's session to a node as soon as that serves. Unlike opening a session, this is no write. */
export async function resumeOn(stage: Stage, client: Client, node: NodeId): Promise<void> {
  await stage.until(async () => {
    await stage.serving(node);
    return (await client.resume(node, { patienceMs: stage.handshakeMs })).type === 'ok';
  });
}

/** Resolves when a leader next begins to catch this node up, which it must do in the way given. */
export async function nextCatchUp({ links }: Stage, node: NodeId, expected: CatchUpKind): Promise<void> {
  const openings = links.watch({ to: node, type: ['DIFF', 'TRUNC', 'SNAP'] });
  const { type } = await openings.first();
  openings.stop();
  if (type !== expected) throw new Error(`node ${node} was sent ${type}, and not ${expected}`);
}

/** Starts a node, and waits until it has been caught up in the way given, and serves. */
export async function rejoin(stage: Stage, node: NodeId, by: CatchUpKind): Promise<void> {
  await Promise.all([nextCatchUp(stage, node, by), stage.cluster.start(node)]);
  await stage.serving(node);
}

/** Starts a node, and has it crash at a file operation while it is caught up in the way given. */
export async function crashWhileRejoining(
  stage: Stage,
  node: NodeId,
  by: CatchUpKind,
  { when, ...operation }: Omit<DiskRule, 'effect'> & { when: 'before' | 'after' },
): Promise<void> {
  const { cluster } = stage;
  const crash = cluster.addDiskRule(node, { ...operation, effect: { kind: 'crash', when } });
  await Promise.all([nextCatchUp(stage, node, by), cluster.start(node)]);
  await cluster.ended(node);
  crash.lift();
  if (crash.hits() === 0) throw new Error(`node ${node} exited before it came to the operation that was to crash it`);
}

/** Waits until a disk rule has struck, or is blocking, an operation. */
export async function struck(stage: Stage, rule: ActiveDiskRule): Promise<void> {
  await stage.until(() => rule.hits() > 0);
}

/** Commits so many transactions that a follower which is away will need a snapshot. They change nothing. */
export async function outrunFollowers(client: Client): Promise<void> {
  const zxids = await Promise.all(Array.from({ length: TOO_MANY_FOR_A_DIFF }, () => client.barrier()));
  if (zxids.includes(undefined)) throw new Error('a write got no answer');
}

/**
 * Sends a snapshot to a node that is down, and runs `meanwhile` with the transfer frozen. A snapshot holds the ACL
 * table and then the nodes, depth first, each read when its turn comes. This one stops in a chain of large nodes that
 * is made at `padding`: what lies above has been read, and `below`, the chain's empty end, has not.
 */
export async function duringSnapshotTransfer(
  stage: Stage,
  { to, client, padding }: { to: NodeId; client: Client; padding: string },
  meanwhile: (below: string) => Promise<unknown>,
): Promise<void> {
  const chain = Array.from({ length: BALLAST.count }, (_, depth) => padding + '/x'.repeat(depth));
  const below = `${chain.at(-1)}/below`;
  await stage.step('the tree grows large, and a follower falls far behind', async () => {
    for (const path of chain) await stage.must(client.create(path, 'x'.repeat(BALLAST.bytes)));
    await stage.must(client.create(below));
    await outrunFollowers(client);
  });

  const frozen = stage.links.hold({ to, type: 'SNAP' });
  const contents = stage.links.watch({ to, type: 'SNAPSHOT' });
  await stage.step('the snapshot that it is sent freezes halfway', async () => {
    await Promise.all([nextCatchUp(stage, to, 'SNAP'), contents.first(), stage.cluster.start(to)]);
    contents.stop();
  });
  const restarts = stage.links.watch({ from: to, type: 'FOLLOWERINFO' });
  await meanwhile(below);

  await stage.step('the transfer goes on, and the follower serves', async () => {
    frozen.lift();
    await stage.serving(to);
    if (restarts.seen.length > 0) throw new Error('the transfer broke off, and began again');
    // Every replica is about to be read many times.
    for (const path of chain) await stage.must(client.setData(path, ''));
  });
}

/**
 * Runs `meanwhile` with a follower's own snapshot frozen within the node `padding`, which it makes: the ACL table has
 * been written, and the nodes below have not. The follower is then killed, and has that snapshot to start from.
 * It needs `FREQUENT_SNAPSHOT_SETTINGS`.
 */
export async function crashAfterOwnSnapshot(
  stage: Stage,
  { of: node, client, padding }: { of: NodeId; client: Client; padding: string },
  meanwhile: (below: string) => Promise<unknown>,
): Promise<void> {
  const { cluster } = stage;
  const below = `${padding}/below`;
  const write = (): Promise<void> => loggedBy(stage, node, () => client.setData('/', ''));
  const writeUntilSnapshotBlocks = async (operation: FileOperation): Promise<ActiveDiskRule> => {
    const effect = { kind: 'block' } as const;
    const rule = cluster.addDiskRule(node, { roles: ['snapshot'], operations: [operation], effect });
    while (rule.hits() === 0) await write();
    return rule;
  };

  const frozen = await stage.step("the follower's own snapshot freezes halfway", async () => {
    await stage.must(client.create(padding, FILE_BUFFER_OVERFLOW));
    await stage.must(client.create(below));
    return writeUntilSnapshotBlocks('write');
  });
  await meanwhile(below);
  // A server takes one snapshot at a time, so the start of the next shows that this one is whole.
  const next = await stage.step('the snapshot is finished', () => {
    frozen.lift();
    return writeUntilSnapshotBlocks('open');
  });
  await stage.step('the follower crashes', async () => {
    await write();
    await cluster.kill(node);
    next.lift();
  });
}

export const SMALL_PADDING_SETTINGS = { preAllocSize: '8' };

/** Each pair leaves the log's end at another distance from a multiple of preAllocSize. The run's last restart reads it. */
export async function writePastPadding(stage: Stage): Promise<void> {
  const { leader } = await stage.form();
  const client = await stage.step('a client connects', () => stage.session(leader));
  await stage.step('it sends pairs of writes that are each larger than preAllocSize', async () => {
    for (let pair = 0; pair < 12; pair++) {
      await Promise.all(['a', 'b'].map((name) => stage.must(client.create(`/${name}${pair}`, '.'.repeat(20_000)))));
    }
  });
}
