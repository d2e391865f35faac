import { join, resolve } from 'node:path';
import { programChecker } from '../../checkers/program.js';
import { takeoverChecker } from '../../checkers/zookeeper/clients/takeover.js';
import type { Load, Package } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import { recoveryPatienceMs } from '../../harness/serving.js';
import { notesOf } from '../../history/history.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan } from '../../history/plan.js';
import type { Findings } from '../../history/result.js';
import { copyFiles, RUN_FILES } from '../../history/run-files.js';
import type { RunningProcess } from '../../runtimes/process-node.js';
import type { ProgramSessions } from '../../systems/zookeeper/program/sessions.js';
import { modelFor } from '../check-file.js';
import { optionOf } from '../options.js';
import { followSessions, ProgramCopy, warmUp } from './program-copy.js';
import { judgeProgramHistory } from './program-history.js';
import { CopyHistories } from './program-merge.js';

/** Client libraries wait for seconds between their tries to reconnect, whatever the tick. */
const BACK_OFF_MS = 10_000;
/** With less time than this left, a copy that was killed stays so: a new one could do no work, and might fail for that. */
const SHORTEST_LIFE_MS = 5000;

/** A user's own program, as a client of the ensemble beside the workload. */
export function programPackage(plan: NewPlan): Package | undefined {
  const [command, model, count] = [optionOf(plan, 'exec'), optionOf(plan, 'model'), optionOf(plan, 'copies')];
  if (command === undefined && model === undefined && (count === undefined || plan.client !== undefined))
    return undefined;
  let program: { sessions: ProgramSessions; copies: ProgramCopy[] } | undefined;
  let histories: CopyHistories | undefined;
  let ofItsHistory: Findings = { anomalies: [] };

  async function stop(): Promise<void> {
    await Promise.all(program?.copies.map((copy) => copy.stop()) ?? []);
    histories?.close();
  }

  function launcherOf({ cluster, random, time, folder = '' }: Run, load: Load, copy: number) {
    return async (connect: string, life: number): Promise<RunningProcess | undefined> => {
      const leftMs = (optionOf(plan, 'timeLimitMs') ?? 0) - (life > 1 ? load.elapsedMs() : 0);
      if (life > 1 && (leftMs < SHORTEST_LIFE_MS || load.time.signal.aborted)) return undefined;
      const files = histories
        ? copyFiles(copy, life)
        : { log: RUN_FILES.programLog, history: RUN_FILES.programHistory };
      const env = {
        ZOOQUAKE_CONNECT: connect,
        ZOOQUAKE_SECONDS: `${Math.ceil(leftMs / 1000)}`,
        ZOOQUAKE_SEED: `${random.fork(histories ? `program/${copy}/${life}` : 'program').integer(0, 1e9)}`,
        ZOOQUAKE_HISTORY: resolve(folder, files.history),
        ZOOQUAKE_COPY: `${copy}`,
        ZOOQUAKE_COPIES: `${count ?? 1}`,
      };
      const { startProgram } = await import('../../runtimes/program.js');
      const file = histories?.follow(files.history);
      const started = await startProgram(
        { command: '/bin/sh', args: ['-c', command as string], env },
        { logFile: resolve(folder, files.log), clock: time.clock, entry: cluster.net.programEntry?.() },
      );
      void started.ended.then((exit) => file && Object.assign(file, { mayBeCutShort: exit !== 0 }));
      return started;
    };
  }

  return {
    get program() {
      return program;
    },
    async prepare(target) {
      if (command === undefined) {
        const cause = model ? '--model judges the history of your own program.' : '--copies runs your own program.';
        throw new InputError(cause, 'Add --exec COMMAND, or leave it out.');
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
      const sessions = followSessions(run);
      if (count !== undefined) histories = new CopyHistories(run.folder as string);
      run.cluster.net.packets?.listen((packet) => packet.program && packet.type === 'CALL' && histories?.look());
      const copies = Array.from({ length: count ?? 1 }, (_, at) => {
        const launch = launcherOf(run, load, at + 1);
        // Anything but success settles the verdict.
        const onExit = (exit: unknown): unknown => exit === 0 || load.stop();
        return new ProgramCopy(at + 1, { run, sessions, label: count && at + 1, launch, onExit });
      });
      program = { sessions, copies };
      await Promise.all(copies.map((copy) => copy.restart()));
    },
    warmUp: (run, load) => warmUp(run, load, optionOf(plan, 'timeLimitMs')),
    async finish(run) {
      const ends = program?.copies.map(({ ended }) => ended) ?? [];
      await run.time.within(recoveryPatienceMs(run) + BACK_OFF_MS, Promise.all(ends));
      await stop();
      const doubt = histories?.merge();
      if (doubt) run.recorder.note('program-unmerged', doubt);
    },
    close: stop,

    async read(folder) {
      ofItsHistory = await judgeProgramHistory(join(folder, RUN_FILES.programHistory), model);
    },
    checkers: [
      programChecker,
      takeoverChecker,
      {
        name: 'program-history',
        reads: 'notes',
        check(history) {
          const doubts = notesOf(history, 'program-unmerged').map(({ value }) => value);
          if (doubts.length > 0) return { anomalies: [], doubts };
          // A position in that file is no event of the run.
          const events = notesOf(history, 'program').map(({ index }) => index);
          return { ...ofItsHistory, anomalies: ofItsHistory.anomalies.map((anomaly) => ({ ...anomaly, events })) };
        },
      },
    ],
  };
}
