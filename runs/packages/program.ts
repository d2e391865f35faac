import { join } from 'node:path';
import { programChecker } from '../../checkers/program.js';
import type { Package } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import { recoveryPatienceMs } from '../../harness/serving.js';
import { notesOf } from '../../history/history.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan } from '../../history/plan.js';
import type { Findings } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';
import type { RunningProgram } from '../../runtimes/program.js';
import { modelFor } from '../check-file.js';
import { optionOf } from '../options.js';
import { judgeProgramHistory } from './program-history.js';

/** Client libraries wait for seconds between their tries to reconnect, whatever the tick. */
const BACK_OFF_MS = 10_000;

/** A user's own program, as a client of the ensemble beside the workload. */
export function programPackage(plan: NewPlan): Package | undefined {
  const [command, model] = [optionOf(plan, 'exec'), optionOf(plan, 'model')];
  if (command === undefined && model === undefined) return undefined;
  let started: Promise<RunningProgram> | undefined;
  let ended: Promise<unknown> | undefined;
  let wasStopped = false;
  let ofItsHistory: Findings = { anomalies: [] };

  async function stop(): Promise<void> {
    wasStopped = true;
    await started?.then(
      (program) => program.stop(),
      () => {},
    );
    await ended;
  }

  async function start({ cluster, random, time, folder }: Run): Promise<RunningProgram> {
    const addresses = await Promise.all(
      cluster.roster.everyone.map((node) => cluster.net.address('client', node, 'client', 1)),
    );
    const { startProgram } = await import('../../runtimes/program.js');
    return startProgram(
      command as string,
      folder as string,
      time.clock,
      {
        ZOOQUAKE_CONNECT: addresses.map(({ host, port }) => `${host}:${port}`).join(','),
        ZOOQUAKE_SECONDS: `${Math.ceil((optionOf(plan, 'timeLimitMs') ?? 0) / 1000)}`,
        ZOOQUAKE_SEED: `${random.fork('program').integer(0, 1e9)}`,
      },
      cluster.net.programEntry?.(),
    );
  }

  return {
    async prepare(target) {
      if (command === undefined) {
        throw new InputError('--model judges the history of your own program.', 'Add --exec COMMAND, or leave it out.');
      }
      if (command.trim() === '')
        throw new InputError('--exec names no command.', "Give one like --exec 'python3 lock.py'.");
      if (plan.runtime === 'simulation') {
        throw new InputError('--exec needs servers that zooquake starts on this machine.', 'Give --zookeeper VERSION.');
      }
      if (model !== undefined) modelFor({ model });
      return target;
    },
    async run(run, load) {
      started = start(run);
      const program = await started;
      run.recorder.note('program', { state: 'started' });
      ended = program.exit.then((exit) => {
        const connections = run.cluster.net.outsideConnections;
        run.recorder.note('program', {
          state: wasStopped ? 'stopped' : 'exited',
          exit,
          connections,
          log: program.log(),
        });
        // Anything but success settles the verdict.
        if (exit !== 0) load.stop();
      });
    },
    async finish(run) {
      if (ended) await run.time.within(recoveryPatienceMs(run) + BACK_OFF_MS, ended);
      await stop();
    },
    close: stop,

    async read(folder) {
      ofItsHistory = await judgeProgramHistory(join(folder, RUN_FILES.programHistory), model);
    },
    checkers: [
      programChecker,
      {
        name: 'program-history',
        check(history) {
          // A position in that file is no event of the run.
          const events = notesOf(history, 'program').map(({ index }) => index);
          return { ...ofItsHistory, anomalies: ofItsHistory.anomalies.map((anomaly) => ({ ...anomaly, events })) };
        },
      },
    ],
  };
}
