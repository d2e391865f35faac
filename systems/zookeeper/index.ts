import { disruptionsOf, longestOutageMs } from '../../checkers/zookeeper/availability/index.js';
import { zookeeperCheckers } from '../../checkers/zookeeper/index.js';
import { zookeeperSettler } from '../../checkers/zookeeper/settler.js';
import type { Package } from '../../harness/package.js';
import type { System } from '../../harness/system.js';
import { distinct } from '../../history/collections.js';
import type { Capability } from '../../history/notes.js';
import type { NewPlan, TargetChoice } from '../../history/plan.js';
import type { Client } from './client/client.js';
import type { ZooKeeperRun } from './client/clients.js';
import { Clients } from './client/clients.js';
import { subtreePackage } from './connect/subtree.js';
import { awaitExpiry } from './expiry.js';
import { zookeeperCallReader } from './history/call-reader.js';
import { ASSUMED_CAPABILITIES } from './history/notes.js';
import { probeCapabilities } from './probes.js';
import { recoveriesPackage } from './recoveries.js';
import { recordReplicas } from './replicas.js';
import { featuresIn } from './security/features.js';
import { settingsOf, stagesOf } from './settings.js';
import { resolveTarget } from './targets/resolve.js';
import { capabilitiesInDoubt, keepsUsualContract, limitsIn, propertiesIn } from './targets/setting-rules.js';
import { zookeeperWire } from './wire.js';

/** What may be switched off in a target whose settings we do not write. */
const UNSEEN_SETTINGS: Partial<Record<TargetChoice['kind'], Capability[]>> = {
  file: ['acls', 'digest-logins'],
  connect: ['acls', 'digest-logins', 'persistent-watches'],
};

/** Finds out what checkers may assume of the ensemble, reads its replicas, and checks ZooKeeper's guarantees. */
function guaranteesPackage(plan: NewPlan): Package<ZooKeeperRun> {
  const stages = stagesOf(plan).map((settings) => ({ ...propertiesIn(plan.jvmArgs), ...settings }));
  return {
    async open({ capabilities, running, clients }) {
      const limits = distinct(stages.flatMap(limitsIn));
      // Only a move to a second server can show that another's ensemble has no local sessions.
      const mayBeLocal = running ? plan.nodes === 1 : featuresIn(...stages).includes('local sessions');
      clients.hasLocalSessions = mayBeLocal && !running;
      const enforcing = distinct(stages.map(({ enforceQuota }) => enforceQuota?.toLowerCase() === 'true'));
      // While a roll changes that setting, either answer to a write would be right.
      const unsure: Partial<Record<Capability, boolean>> = {
        'hard-quotas': enforcing.length > 1,
        'usual-contract': stages.length > 1 || !stages.every(keepsUsualContract),
      };
      const sure = capabilities.filter((each) => !unsure[each]);
      return {
        capabilities: [
          ...sure,
          ...ASSUMED_CAPABILITIES,
          ...(enforcing.includes(false) ? [] : ['enforced-quotas' as const]),
        ],
        localSessions: mayBeLocal || undefined,
        limits: limits.length > 0 ? limits : undefined,
      };
    },
    async formed(run, nodes) {
      const client = run.clients.make('setup');
      await client.ensurePath('/');
      await client.close();
      await probeCapabilities(run, nodes, [
        ...stages.flatMap(capabilitiesInDoubt),
        ...(UNSEEN_SETTINGS[plan.target.kind] ?? []),
      ]);
    },
    async settle(run, nodes) {
      await run.clients.closeAll();
      await awaitExpiry(run, nodes);
    },
    audit: recordReplicas,
    checkers: zookeeperCheckers,
    settler: zookeeperSettler,
    summarize: (_, history) =>
      plan.drive.kind === 'test'
        ? { availability: disruptionsOf(history), longestOutageMs: longestOutageMs(history) }
        : {},
  };
}

export const zookeeper: System<Client, Clients> = {
  name: 'ZooKeeper',
  target: resolveTarget,
  settings: settingsOf,
  clients: (context) => new Clients(context),
  // Opening a session is a write, unless the session is local.
  async takesWrites(client, node) {
    if ((await client.connect(node)).type !== 'ok') return false;
    if (client.hasLocalSessions && (await client.barrier()) === undefined) return false;
    // Some servers hang up on a close without a reply.
    const closed = await client.close();
    return closed.type === 'ok' || closed.error === 'ConnectionLoss';
  },
  wire: ({ capabilities, isDynamic, recorder }) =>
    zookeeperWire({ readsPeerPackets: capabilities.includes('zab-packets'), hasStandInAddresses: isDynamic }, recorder),
  callReader: zookeeperCallReader,
  standing: (plan) => [subtreePackage(), guaranteesPackage(plan), recoveriesPackage()],
};
