import type { Fault, Landing } from '../../harness/nemesis.js';
import type { NodeId } from '../../history/ids.js';
import type { ZooKeeperNemesis, ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';
import { leaderFirst, missed } from '../aim.js';
import { addVoter, removeVoter } from './voters.js';

const CHANGES = ['replace', 'add', 'remove'] as const;

export interface MemberChange extends Fault {
  change: (typeof CHANGES)[number];
  leaver: 'leader' | 'follower';
  order: NodeId[];
  /** A reconfig then names only who joins or leaves. */
  isIncremental?: boolean;
}

const FEWEST_VOTERS = 3;

async function change(
  { change: wanted, leaver, order, isIncremental }: MemberChange,
  run: ZooKeeperRun,
  struck: NodeId[],
): Promise<Landing> {
  const { cluster, time, capabilities } = run;
  const { roster } = cluster;
  const steps: string[] = [];
  const outcome = (unconfirmed?: string): Landing => ({
    landed: steps.length > 0,
    evidence: [...steps, ...(unconfirmed ? [`could not ${unconfirmed}`] : [])].join(' and ') + how,
  });
  const how = capabilities.includes('reconfig') ? ', by reconfig' : ', by restarts';
  // What would make the ensemble too small, or use up the last spare node, is a replacement instead.
  const onlyAdds = wanted === 'add' && roster.everyone.length - cluster.nodes.length > 1;
  const onlyRemoves = wanted === 'remove' && roster.voters.length > FEWEST_VOTERS;
  const earlier = roster.voters;
  if (!onlyRemoves) {
    const { node, isConfirmed } = await addVoter(run, isIncremental);
    struck.push(node);
    if (!isConfirmed) return outcome(`add node ${node}`);
    steps.push(`added node ${node}`);
  }
  if (!onlyAdds) {
    const ranked = (await leaderFirst(order, cluster, time)).filter((node) => earlier.includes(node));
    const node = ranked.at(leaver === 'leader' ? 0 : -1) as NodeId;
    struck.push(node);
    if (!(await removeVoter(run, node, isIncremental))) return outcome(`remove node ${node}`);
    steps.push(`removed node ${node}`);
  }
  return outcome();
}

export const membership: ZooKeeperNemesis<MemberChange> = {
  name: 'membership',
  summary: 'adds, removes and replaces voters: by reconfig where the release has it, and otherwise by restarts',
  needs: ['membership', 'proxy'],
  // Nodes are configured differently for it, which a test of other faults should not have to accept.
  onlyByName: true,
  plan: ({ random, nodes, turn }) => ({
    change: CHANGES[turn] ?? random.pick(CHANGES),
    leaver: turn === 0 ? 'leader' : random.pick(['leader', 'follower'] as const),
    order: random.shuffled(nodes),
    isIncremental: turn % 2 === 0,
    // A change lasts as long as it takes.
    durationMs: 0,
  }),
  async strike(fault, run) {
    if (run.cluster.roster.isChanging) return missed('the last change of members was never confirmed');
    const nodes: NodeId[] = [];
    const landing = await change(fault, run, nodes);
    const restarted = run.capabilities.includes('reconfig') ? [] : run.cluster.nodes;
    return { nodes: [...new Set([...nodes, ...restarted])], heal: async () => landing };
  },
};
