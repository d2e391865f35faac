// Judges a run from its file while that grows, in a thread of its own, so that the load never waits for a check.
import { parentPort, workerData } from 'node:worker_threads';
import { InputError } from '../history/input-error.js';
import { judgeStored, storeJudgement } from './check-run.js';
import type { ThreadMessage } from './live-judge.js';

const folder: string = workerData;
const post = (message: ThreadMessage): void => parentPort?.postMessage(message);
let isGrowing = true;
parentPort?.once('message', () => {
  isGrowing = false;
});

try {
  const judgement = await judgeStored(folder, {
    isGrowing: () => isGrowing,
    onPart: (_, anomalies) => post({ anomalies }),
  });
  post({ verdict: await storeJudgement(folder, judgement) });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  post({ refusal: { message: error.message, nextStep: error.nextStep } });
}
