import { describe, expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { partition } from '../../nemesis/partition.js';
import { addVoter, removeVoter } from '../../nemesis/zookeeper/voters.js';
import { runTest } from '../../runs/run.js';
import orphan from '../../scenarios/zookeeper-1496.js';
import staleReplica from '../../scenarios/zookeeper-2355.js';
import { formatAddress } from '../../systems/zookeeper/connect/connect-string.js';
import { inspect } from '../../tools/inspect/index.js';
import { scratchFolder } from '../support/cli.js';
import { typesOf } from '../support/runs.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

const light = { workload: 'register', nemeses: ['none'], rate: 50, timeLimitMs: 3000, seed: 1 };
const testOn = (version, options) =>
  runTest({ ...light, target: { kind: 'release', version }, store: scratchFolder(), ...options });

async function inspectAll({ cluster, links }) {
  const addresses = await Promise.all(cluster.nodes.map((node) => links.address('client', node, 'client')));
  return inspect({ connect: addresses.map(formatAddress) });
}

describe.skipIf(lacksCommands('java', 'mvn', 'cc'))('on real releases', { timeout: 180_000 }, () => {
  test("a standalone 3.4.14 with no snapshot fails its upgrade, with the server's reason and the step", async () => {
    const { result } = await testOn('3.4.14', { nodes: 1, upgradeTo: '3.5.10' });
    expect(result.anomalies).toMatchObject([{ type: 'failed-restart', step: 'upgrade node 1 to ZooKeeper 3.5.10' }]);
    expect(result.anomalies[0].evidence.lines.join()).toContain('No snapshot found');
  });

  test('with snapshot.trust.empty it goes there and back', async () => {
    const settings = { 'snapshot.trust.empty': 'true' };
    const { result, folder } = await testOn('3.4.14', { nodes: 1, upgradeTo: '3.5.10', settings, preload: 100 });
    expect(result).toMatchObject({ verdict: 'valid', availability: [{ nodes: [1] }, { nodes: [1] }] });
    const releases = notesOf(await readHistory(folder), 'node').flatMap(
      ({ value }) => value.release?.split(' ')[1] ?? [],
    );
    expect(releases.slice(0, 3)).toEqual(['3.4.14', '3.5.10', '3.4.14']);
  });

  test('3.4.14 replaces its leader by restarts, beside an observer', async () => {
    const fault = { change: 'replace', leaver: 'leader', order: [1, 2, 3, 4], durationMs: 0 };
    const schedule = { faults: [{ atMs: 2000, nemesis: 'membership', fault }] };
    const { result, folder } = await testOn('3.4.14', { nemeses: ['membership'], observers: 1, schedule });
    expect(result).toMatchObject({ verdict: 'valid' });
    const history = await readHistory(folder);
    expect(history.faults[0].evidence).toMatch(/^added node 5 and removed node [123], by restarts$/);
    expect(notesOf(history, 'role').map(({ value }) => value)).toContainEqual({ node: 4, role: 'observer' });
  });

  test('after reconfig and a restart, and while a node joins, a partition does not leak', () =>
    onStage({ settings: { syncLimit: '5' }, changesMembers: true }, async (stage, { run }) => {
      const { cluster } = stage;
      await stage.form();
      expect(await addVoter(run)).toEqual({ node: 4, isConfirmed: true });
      expect(await removeVoter(run, 2)).toBe(true);
      await cluster.kill(1);
      await cluster.start(1);
      await stage.step('it rejoins', () => stage.serving(1));
      const votesHeard = () => cluster.log(1).filter((line) => /Notification.*n\.sid:[345]/.test(line));
      expect(votesHeard()).not.toEqual([]);

      const strike = await partition.strike({ shape: 'one', order: [1, 3, 4], silent: true }, run);
      await stage.step('it stops serving', () => stage.until(async () => (await cluster.role(1)) === 'none'));
      const before = votesHeard();
      expect(await addVoter(run)).toEqual({ node: 5, isConfirmed: true });
      expect(votesHeard().filter((line) => !before.includes(line))).toEqual([]);
      expect(await cluster.role(1)).toBe('none');
      await strike.heal();
      await stage.step('it learns the new list, and serves', () => stage.session(1));
    }));

  test.each([
    [orphan, ['orphaned-ephemeral']],
    [staleReplica, ['diverged-replica', 'orphaned-ephemeral']],
  ])('inspect finds what $id leaves', (scenario, types) =>
    onStage({ version: scenario.affected.zookeeper, settings: scenario.settings }, async (stage) => {
      await scenario.run(stage);
      const result = await inspectAll(stage);
      expect(typesOf({ result })).toEqual(types);
      expect(result.anomalies.at(-1).message).toContain('/zooquake/lock');
    }),
  );

  test('inspect finds nothing on a healthy ensemble whose nodes and sessions come and go', () =>
    onStage({}, async (stage) => {
      await stage.form();
      let isInspected = false;
      const churn = async (node) => {
        const client = stage.client();
        for (let turn = 0; !isInspected; turn++) {
          await client.connect(node, { timeoutMs: 400 });
          await Promise.all([
            client.create(`/own-`, '', 'ephemeral-sequential'),
            client.create('/hot', '', 'ephemeral'),
            client.setData('/', `${turn}`),
          ]);
          if (turn % 4 > 0) await client.close();
        }
      };
      const load = Promise.all(stage.cluster.nodes.map(churn));
      await stage.sleep(500);
      const result = await inspectAll(stage);
      isInspected = true;
      await load;
      expect(result).toMatchObject({ verdict: 'valid', doubts: [] });
      expect(result.operations.ok).toBeGreaterThan(30);
    }));
});
