import type { Verdict } from '../history/result.js';
import type { FinishedRun, Observer } from '../runs/execute.js';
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
  const runs: FinishedRun[] = [];
  for (let round = 0; round < count && !signal.aborted; round++) {
    const run = await withProgress((observer) => makeRun(round, observer)).catch((error) => {
      // Interrupted while it was still being prepared, so there is nothing to judge.
      if (!signal.aborted) throw error;
    });
    if (!run) break;
    const { command, config } = run.plan;
    printResult(run.result, { run: run.folder, command, replaced: config && Object.keys(config.leftOut) }, json);
    runs.push(run);
  }
  return runs;
}

/** The verdicts of a series. A run that was asked for and never made proves nothing. */
export function verdictsOf(runs: readonly FinishedRun[], count: number): Verdict[] {
  const verdicts = runs.map(({ result }) => result.verdict);
  return runs.length < count ? [...verdicts, 'unknown'] : verdicts;
}

export function describeVerdicts(runs: readonly FinishedRun[]): string {
  const count = (verdict: Verdict): number => runs.filter(({ result }) => result.verdict === verdict).length;
  return `${count('valid')} valid, ${count('invalid')} invalid, ${count('unknown')} unknown`;
}
