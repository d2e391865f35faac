import type { Verdict } from '../history/result.js';
import type { Observer } from '../runs/context.js';
import type { FinishedRun } from '../runs/run.js';
import { repeatUntil } from '../tools/repeat.js';
import { printResult } from './output.js';
import { withProgress } from './progress.js';

export interface SeriesOptions {
  count: number;
  json: boolean | undefined;
  signal: AbortSignal;
}

/** Makes runs one after another, and prints each. Fewer than `count` come back after a Ctrl-C. */
export async function runSeries(
  { count, json, signal }: SeriesOptions,
  makeRun: (round: number, observer: Observer) => Promise<FinishedRun>,
): Promise<FinishedRun[]> {
  const runAndPrint = async (round: number): Promise<FinishedRun> => {
    const run = await withProgress((observer) => makeRun(round, observer));
    const { command, config } = run.plan;
    printResult(run.result, { run: run.folder, command, replaced: config && Object.keys(config.leftOut) }, json);
    return run;
  };
  return repeatUntil(({ length }) => length >= count, runAndPrint, signal);
}

export function describeVerdicts(runs: readonly FinishedRun[]): string {
  const count = (verdict: Verdict): number => runs.filter(({ result }) => result.verdict === verdict).length;
  return `${count('valid')} valid, ${count('invalid')} invalid, ${count('unknown')} unknown`;
}
