import { conduct } from '../../harness/runner/conduct.js';
import { realEnv } from '../../harness/runtimes/real-env.js';
import { DEFAULT_SETTINGS } from '../../harness/settings.js';
import { Stage } from '../../harness/stage.js';
import { openRuntime } from '../../runs/runtimes.js';
import { resolveTarget } from '../../runs/targets.js';
import { scratchFolder } from './cli.js';

/** Gives `work` a stage on a real release, with no final reads and no verdict. Its failures fail the test. */
export async function onStage(
  { version = '3.9.6', target: given, nodes = 3, settings = {}, abilities = [], changesMembers },
  work,
) {
  const env = realEnv(1);
  const events = [];
  const done = new AbortController();
  const target = given ?? (await resolveTarget({ kind: 'release', version }, { runtime: 'process', jvmArgs: [] }));
  const runtime = await openRuntime('process', { folder: scratchFolder(), clock: env.clock, abilities });
  let outcome;
  const drive = async (run) => {
    outcome = work(new Stage(run, run.time, false), { events, run });
    await outcome.catch(() => {});
    done.abort();
    done.signal.throwIfAborted();
  };
  const setup = { env, runtime, target, nodes, settings: { ...DEFAULT_SETTINGS, ...settings }, signal: done.signal };
  await conduct({ ...setup, onEvent: (event) => events.push(event) }, { trace: 'all', changesMembers, drive });
  return outcome;
}
