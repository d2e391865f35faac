import { notesOf } from '../../history/history.js';
import { PATHS } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';
import { statusesOf } from './trace.js';

const MOST_PARTIES = 65_535;
const CHILDREN = 66_000;
const FILLING_MS = 120_000;

export default defineScenario({
  id: 'CURATOR-690',
  title: 'CuratorCache stops loading a znode with more than 65,535 children',
  link: 'https://issues.apache.org/jira/browse/CURATOR-690',
  account:
    'The cache counts its outstanding reads with a Phaser, which takes at most 65,535 parties. The read after ' +
    'those throws, the error is only logged, and the remaining children are never loaded.',
  anomaly: 'stale-cache',
  ...ofLibrary('curator@5.5.0', 'curator@5.6.0'),

  explains(finding, { history }) {
    const cached = statusesOf(history, finding)[0]?.value.cache?.size ?? 0;
    const actual = notesOf(history, 'cached-tree').at(-1)?.value.size ?? 0;
    // The read of the parent is a party too, and reads that end early make room for a few more.
    return finding.type === 'stale-cache' && MOST_PARTIES - 1 <= cached && cached < actual;
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    const names = Array.from({ length: CHILDREN }, (_, at) => at.toString(36));
    await stage.step('a znode gets 66,000 children', () => clients.fillCachedTree(names), FILLING_MS);
    const contender = await clients.join();
    await contender.cache(PATHS.cache);
    await stage.step(
      'the cache loads them',
      () => stage.until(() => contender.status?.session && (contender.status.cache?.size ?? 0) > 0.9 * CHILDREN),
      FILLING_MS,
    );
  },
});
