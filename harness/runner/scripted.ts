import { InputError } from '../../history/input-error.js';
import type { Scenario } from '../scenario.js';
import { Stage } from '../stage.js';
import { Trouble } from '../trouble.js';
import type { Driver } from './run.js';

/** Drives a run with a scenario's steps. */
export function scenarioDriver(scenario: Scenario, { harmless }: { harmless: boolean }): Driver {
  return {
    trace: 'all',
    async drive(run) {
      run.recorder.note('phase', { name: 'load' });
      try {
        await run.time.scope((time) => scenario.run(new Stage(run, time, harmless)));
      } catch (error) {
        if (run.time.signal.aborted || error instanceof InputError || error instanceof Trouble) throw error;
        throw new Trouble({ cause: `The scenario threw ${error}`, nextStep: 'Mend the scenario.' });
      }
    },
  };
}
