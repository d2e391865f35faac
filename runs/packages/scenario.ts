import type { Package } from '../../harness/package.js';
import type { Target } from '../../harness/target.js';
import { Trouble } from '../../harness/trouble.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan } from '../../history/plan.js';
import { scenarios } from '../../scenarios/index.js';
import { Stage } from '../../scenarios/support/stage.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';
import type { RunContext } from '../context.js';
import { stagingFor } from '../opensaf.js';
import { findScenario } from '../scenarios.js';
import { upgradePair } from './upgrade.js';

/** Whether the staging reached every step. What goes wrong once the faults are healed is not its doing. */
function isStaged(history: History): boolean {
  const healing = notesOf(history, 'phase').find(({ value }) => value.name === 'heal');
  const stumbles = history.notes.filter(
    (note) => note.f === 'trouble' || (note.f === 'step' && note.value.outcome === 'not-reached'),
  );
  return healing !== undefined && stumbles.every(({ index }) => index > healing.index);
}

/** A scenario's steps, in the place of a workload and nemeses. */
export function scenarioPackage(plan: NewPlan, context: RunContext): Package<ZooKeeperRun> | undefined {
  const { drive, target } = plan;
  if (drive.kind !== 'scenario') return undefined;
  const scenario = context.scenario && stagingFor(context.scenario, target);
  let newer: Target | undefined;
  return {
    // Any scenario may use `stage.links` without saying so, unless it is one of addresses.
    needs: scenario?.needs?.includes('addresses') ? scenario.needs : [...(scenario?.needs ?? []), 'proxy'],

    async prepare(first, _, targetContext) {
      if (drive.upgradeTo === undefined) return first;
      const pair = await upgradePair(plan, first, drive.upgradeTo, targetContext);
      newer = pair.newer;
      return pair.older;
    },
    checkers: (scenario ?? scenarios.find(({ id }) => id === drive.id && !drive.file))?.checkers,

    async last(run, { time }) {
      const { packets } = run.cluster.net;
      if (packets) packets.trace = 'all';
      const harmless = drive.control === true && scenario?.control?.harmless !== undefined;
      try {
        await (scenario ?? stagingFor(await findScenario(drive.id), target)).run(new Stage(run, time, harmless, newer));
      } catch (error) {
        if (time.signal.aborted || error instanceof InputError || error instanceof Trouble) throw error;
        throw new Trouble({ cause: `The scenario threw ${error}`, nextStep: 'Mend the scenario.' });
      }
    },
    summarize: (_, history) => ({ isStaged: isStaged(history) }),
  };
}
