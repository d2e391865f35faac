import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS, resumeOn, struck } from './support/staging.js';

const SLOW_SYNC_MS = 60_000;
/** Takes any clock over two whole seconds, whichever part of a second it starts in. */
const LINK_DELAY_MS = 2200;

export default defineScenario({
  id: 'OPENSAF-535',
  title: 'One replica aborts a transaction that the others commit (a model, on our own server)',
  account:
    "This is a model of OpenSAF ticket 535 on zooquake's own server; it runs no OpenSAF, and is no bug of ZooKeeper. " +
    'While its disk is behind, each replica decides by its own clock, in whole seconds, whether to apply a ' +
    'replicated transaction or refuse it as "try again". The commit reaches one replica a little later than the ' +
    "others, so it alone refuses. The client's retry finds the work done, and only a comparison of state shows the loss.",
  anomaly: 'diverged-replica',
  needs: ['multi', 'zab-packets', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { defect: 'local-clock-commit' },
  control: {},

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [laggard] = followers;
    const client = await stage.step('a client connects to a follower', async () => {
      const connected = await stage.session(laggard);
      await stage.must(connected.create('/objects'));
      return connected;
    });
    const addObject = () =>
      client.send('multi', {
        steps: [
          { f: 'create', path: '/objects/new', data: 'configured', mode: 'persistent' },
          { f: 'setData', path: '/objects', data: 'one object', version: -1 },
        ],
      });

    const slowDisk = stage.cluster.addDiskRule(laggard, {
      roles: ['log'],
      operations: ['sync'],
      effect: { kind: 'delay', ms: SLOW_SYNC_MS },
    });
    await stage.step("the follower's disk falls behind", async () => {
      await stage.must(client.setData('/objects', 'no objects'));
      await struck(stage, slowDisk);
    });

    const delay = stage.links.delay({ from: leader, to: laggard, type: 'COMMIT' }, LINK_DELAY_MS);
    const first = await stage.step("the commit of the client's transaction reaches it late", async () => {
      const outcome = await addObject();
      if (delay.hits === 0) throw new Error('no commit was on its way to the follower');
      return outcome;
    });
    delay.lift();
    slowDisk.lift();

    await stage.step('the client tries again, unless it was told of success', async () => {
      for (let outcome = first; outcome.type === 'info'; ) {
        await resumeOn(stage, client, laggard);
        outcome = await addObject();
      }
    });
  },
});
