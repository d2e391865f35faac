// Makes one run of a campaign, in a process of its own: checking one run must not stall the clients of another,
// and a crash must take only one run with it.
import { getCancelSignal, getOneMessage, sendMessage } from 'execa';
import { InputError } from '../../history/input-error.js';
import type { FinishedRun } from '../execute.js';
import { NotApplicable, runScenario, runTest } from '../run.js';
import { findScenario } from '../scenarios.js';
import type { Task } from './matrix.js';

export type WorkerReply = FinishedRun | { refusal: string; notApplicable: boolean };

async function perform(task: Task, signal: AbortSignal): Promise<WorkerReply> {
  try {
    if (task.kind === 'test') return await runTest({ ...task.options, signal });
    return await runScenario(await findScenario(task.id), { ...task.options, signal });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const notApplicable = error instanceof NotApplicable;
    return { refusal: notApplicable ? error.message : `${error.message} ${error.nextStep}`, notApplicable };
  }
}

// A Ctrl-C reaches the whole process group. The campaign hears it too, and asks us to stop, as its death also does.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => {});

const task = (await getOneMessage()) as Task;
const reply = await perform(task, await getCancelSignal());
if (process.connected) await sendMessage(reply as object);
// A user's scenario may have left a timer behind.
process.exit(0);
