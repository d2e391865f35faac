import { ImmClient } from '../systems/opensaf/client.js';
import { CONTROLLER } from '../systems/opensaf/model.js';
import { defineScenario } from './support/scenario.js';
import type { Stage } from './support/stage.js';
import { PATIENT_SETTINGS, resumeOn, struck } from './support/staging.js';

const SLOW_SYNC_MS = 60_000;
/** Takes any clock over two whole seconds, whichever part of a second it starts in. */
const LINK_DELAY_MS = 2200;

/** A replica refuses a new commit once an older one has waited 6 s, counted in whole seconds on its own clock. */
const REPLICA_LAG_MS = 3500;
const SECOND_WRITE_AT_MS = 7000;
const BACK_END_LAG_MS = 8600;
const LONGEST_PAUSE_MS = 30_000;

async function stageOnOpenSaf(stage: Stage): Promise<void> {
  const [laggard, other] = (await stage.form()).followers;
  const client: unknown = stage.client();
  if (!(client instanceof ImmClient)) throw new TypeError('These steps are for OpenSAF');
  const must = async (done: Promise<boolean>): Promise<void> => {
    if (!(await done)) throw new Error('the daemon was not running');
  };

  await stage.step("the back end and one payload's replica are paused", async () => {
    await must(client.pause(CONTROLLER, 'osafimmpbed', LONGEST_PAUSE_MS));
    await must(client.pause(laggard, 'osafimmnd', LONGEST_PAUSE_MS));
  });
  const writes = [client.write(other, [1])];
  let isAnswered = false;
  void Promise.allSettled(writes).then(() => {
    isAnswered = true;
  });
  await stage.step('a write waits for the back end, and that replica hears of it late', async () => {
    await stage.sleep(REPLICA_LAG_MS);
    await must(client.signal(laggard, 'osafimmnd', 'resume'));
  });
  await stage.step('a second write comes when the first has waited too long for the other replicas alone', async () => {
    await stage.sleep(SECOND_WRITE_AT_MS - REPLICA_LAG_MS);
    writes.push(client.write(other, [2]));
    await stage.sleep(BACK_END_LAG_MS - SECOND_WRITE_AT_MS);
  });
  await stage.step('the back end goes on, and both writes are answered', async () => {
    if (isAnswered) throw new Error('the first write did not wait for the back end');
    await must(client.signal(CONTROLLER, 'osafimmpbed', 'resume'));
    await Promise.all(writes);
  });
}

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
  onOpenSaf: {
    title: 'One replica aborts a transaction that the others commit',
    account:
      'While the back end is behind, each replica of IMM refuses a new commit with TRY_AGAIN if an older one has ' +
      "waited 6 s by its own clock. One replica heard of the older one late, so it alone accepts. The client's retry " +
      'then aborts the transaction on that replica, the others commit it, and the client is told of success.',
    fixedIn: ['4.3.2'],
    explains({ type, nodes = [] }, trace) {
      // The odd replica had taken the commit already, and so took the client's retry of it for an error.
      const refusal = /Ccb not in correct state \(7\) for Apply\n.*CCB \d+ is in critical state, can not abort/;
      return type === 'diverged-replica' && nodes.length > 0 && nodes.every((node) => refusal.test(trace.logOf(node)));
    },
    run: stageOnOpenSaf,
  },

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
