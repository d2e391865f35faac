// Does one job of a campaign, in a process of its own: checking one run must not stall the clients of another,
// and a crash must take only one job with it.

import { getCancelSignal, getOneMessage, sendMessage } from 'execa';
import { InputError, NotApplicable } from '../../history/input-error.js';
import type { Verdict } from '../../history/result.js';
import type { FinishedRun } from '../../runs/run.js';
import { runScenario, runTest } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { hunt } from '../hunt/hunt.js';
import type { Task } from './matrix.js';

type Ending = { verdict: Verdict } | { refusal: string; notApplicable: boolean };

/** Each run is sent as it ends, so that a hunt which crashes later has not lost what it found. */
export type WorkerMessage = { run: FinishedRun } | Ending;

async function send(message: WorkerMessage): Promise<void> {
  // A campaign that has died hears nothing, and its runs are in the store all the same.
  await sendMessage(message as object).catch(() => {});
}

async function perform(task: Task, signal: AbortSignal): Promise<Ending> {
  try {
    if (task.kind === 'hunt') {
      const { verdict } = await hunt({ ...task.options, signal, onRound: (run) => void send({ run }) });
      return { verdict };
    }
    const run = await (task.kind === 'test'
      ? runTest({ ...task.options, signal })
      : runScenario(await findScenario(task.id), { ...task.options, signal }));
    await send({ run });
    return { verdict: run.result.verdict };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const notApplicable = error instanceof NotApplicable;
    return { refusal: notApplicable ? error.message : `${error.message} ${error.nextStep}`, notApplicable };
  }
}

// A Ctrl-C reaches the whole process group. The campaign hears it too, and asks us to stop, as its death also does.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => {});

const task = (await getOneMessage()) as Task;
await send(await perform(task, await getCancelSignal()));
// A user's scenario may have left a timer behind.
process.exit(0);
