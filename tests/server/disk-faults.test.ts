import { describe, expect, test } from 'vitest';
import { struck } from '../../scenarios/support/staging.js';
import { builtinTarget } from '../../systems/zookeeper/targets/builtin.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

const onDisks = (nodes, settings, work) =>
  onStage({ target: builtinTarget(), nodes, abilities: ['disks'], settings: { syncLimit: '300', ...settings } }, work);
const BLOCK_LOG_SYNC = { roles: ['log'], operations: ['sync'], effect: { kind: 'block' } };

describe.skipIf(lacksCommands('cc'))('with faults in its real disk calls', () => {
  test('a write is neither answered nor shown until a majority has synced it', () =>
    onDisks(3, {}, async (stage) => {
      const { leader, followers } = await stage.form();
      const [writer, reader] = [await stage.session(leader), await stage.session(leader)];
      const rules = followers.map((node) => stage.cluster.addDiskRule(node, BLOCK_LOG_SYNC));
      const created = writer.create('/n', 'data');
      for (const rule of rules) await struck(stage, rule);
      expect(await Promise.race([created, stage.sleep(300)])).toBeUndefined();
      expect(await reader.getData('/n')).toMatchObject({ error: 'NoNode' });
      rules[0].lift();
      expect(await created).toMatchObject({ type: 'ok' });
    }));

  test.each([
    ['log', 'write', 'ENOSPC'],
    ['log', 'sync', 'EIO'],
    ['snapshot', 'write', 'ENOSPC'],
    ['snapshot', 'rename', 'EIO'],
  ])("a %s's failed %s stops the server, which loses nothing that it answered", (role, operation, error) =>
    onDisks(1, { snapCount: role === 'log' ? '100000' : '10' }, async (stage) => {
      const { cluster } = stage;
      await stage.form();
      const client = await stage.session(1);
      await stage.must(client.create('/n'));
      cluster.addDiskRule(1, { roles: [role], operations: [operation], times: 1, effect: { kind: 'fail', error } });
      let answered = 0;
      while ((await client.setData('/n', 'x')).type === 'ok') answered++;
      if (role === 'log') expect(answered).toBe(0);
      await cluster.ended(1);
      expect(cluster.log(1).join('\n')).toMatch(
        new RegExp(`error: Cannot ${operation} .*/${role}\\.\\d+\\S*: ${error}`),
      );

      await cluster.start(1);
      await stage.serving(1);
      const { stat } = (await (await stage.session(1)).getData('/n')).value;
      expect([answered, answered + 1]).toContain(stat.version);
    }),
  );
});
