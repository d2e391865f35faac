import { conduct } from '../../harness/runner.js';
import { plan } from '../../runs/plan.js';
import { openRuntime } from '../../runs/runtimes.js';
import { realEnv } from '../../runtimes/real-env.js';
import { Stage } from '../../scenarios/support/stage.js';
import { zookeeper } from '../../systems/zookeeper/index.js';
import { DEFAULT_SETTINGS } from '../../systems/zookeeper/settings.js';
import { resolveTarget } from '../../systems/zookeeper/targets/resolve.js';
import { scratchFolder } from './cli.js';

/** Gives `work` a stage on a real release, with no final reads and no verdict. Its failures fail the test. */
export async function onStage(
  { version = '3.9.6', target: given, nodes = 3, settings = {}, abilities = [], changesMembers },
  work,
) {
  const env = realEnv(1);
  const events = [];
  const done = new AbortController();
  const target =
    given ?? (await resolveTarget({ target: { kind: 'release', version }, runtime: 'process', jvmArgs: [] }));
  const runtime = await openRuntime('process', { folder: scratchFolder(), clock: env.clock, abilities });
  let outcome;
  const last = async (run) => {
    run.cluster.links.trace = 'all';
    outcome = work(new Stage(run, run.time, false), { events, run });
    await outcome.catch(() => {});
    done.abort();
    done.signal.throwIfAborted();
  };
  const setup = { env, runtime, target, nodes, settings: { ...DEFAULT_SETTINGS, ...settings }, signal: done.signal };
  const standing = zookeeper.standing(plan({ seed: 1, nodes, settings }));
  const packages = [...standing, { needs: changesMembers ? ['membership'] : [], last }];
  await conduct({ ...setup, system: zookeeper, packages, onEvent: (event) => events.push(event) });
  return outcome;
}
