import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

const SOURCE = `import { defineScenario } from 'zooquake';
export default defineScenario({
  id: 'MINE-2', title: 'Mine', anomaly: 'newcomer', needs: ['membership'],
  affected: { zookeeper: '3.8.6' }, upgradeTo: '3.9.6',
  checkers: [{
    name: 'mine',
    check: ({ calls }) => ({
      anomalies: calls.filter(({ node, f, type }) => node === 4 && f === 'create' && type === 'ok').slice(0, 1)
        .map(({ invoked }) => ({ type: 'newcomer', message: 'Node 4 took a write.', guarantee: 'None does.', events: [invoked] })),
    }),
  }],
  async run(stage) {
    const { followers: [upgraded, leaving] } = await stage.form();
    await stage.step('a follower is upgraded', () => stage.upgrade(upgraded));
    const added = await stage.step('a voter joins', () => stage.addVoter());
    await stage.step('another leaves', () => stage.removeVoter(leaving));
    await stage.step('the newcomer takes a write', async () => stage.must((await stage.session(added)).create('/a')));
  },
});`;

test.skipIf(lacksCommands('java', 'mvn'))(
  'a scenario upgrades a node and changes the voters, and its own checker judges it',
  { timeout: 300_000 },
  async () => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'mine.ts'), SOURCE);
    const { stdout, stderr } = await zooquake(['reproduce', './mine.ts', '--json'], { cwd });
    const expected = { anomalies: [{ type: 'newcomer', known: null }], doubts: [], isStaged: true };
    expect(jsonLines(stdout), stderr).toMatchObject([expected]);

    const [{ run }] = jsonLines(stdout);
    const events = jsonLines(readFileSync(join(cwd, run, 'history.jsonl'), 'utf8'));
    const values = (name) => events.filter(({ kind, f }) => kind === 'note' && f === name).map(({ value }) => value);
    const upgraded = values('node').filter(({ release }) => release === 'ZooKeeper 3.9.6');
    expect(new Set(upgraded.map(({ node }) => node)).size).toBe(1);
    const { voters } = values('members').at(-1);
    expect(voters).toHaveLength(3);
    expect(voters).toEqual(expect.arrayContaining([upgraded[0].node, 4]));

    // A stored run never makes us load code, so without the checker it cannot be valid.
    const again = await zooquake(['check', run, '--json'], { cwd });
    expect(jsonLines(again.stdout)).toMatchObject([
      { verdict: 'unknown', doubts: [{ cause: expect.stringContaining('"mine"') }] },
    ]);
  },
);
