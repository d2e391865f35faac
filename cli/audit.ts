import type { TargetChoice } from '../history/plan.js';
import type { Verdict } from '../history/result.js';
import type { RunOptions } from '../runs/plan.js';
import { plan, settle } from '../runs/plan.js';
import { prepare } from '../runs/prepare.js';
import type { LoadedScenario } from '../runs/scenarios.js';
import { parseClient } from '../systems/zookeeper/libraries/libraries.js';
import { describeFixFor } from '../tools/catalog/claims.js';
import type { TrialOutcome } from '../tools/catalog/trial.js';
import { throwIfAllRefused, verdictOfAudit } from '../tools/catalog/verdicts.js';
import { plain, printJson, printSummary, printTable } from './output.js';
import { withProgress } from './progress.js';
import { holdTrial, reportOf, trialAsJson } from './trials.js';

const OUTCOMES: TrialOutcome[] = ['reproduced', 'not reproduced', 'inconclusive', 'not applicable'];

/** Tries each bug on one target, and prints a table of them. */
export async function audit(
  scenarios: readonly LoadedScenario[],
  options: RunOptions & { target: TargetChoice },
  { passes, json }: { passes: number; json: boolean | undefined },
): Promise<Verdict> {
  // A mistake in the target or its settings is one error, and not one for each bug.
  const planned = plan(settle({ ...options, nemeses: [] }));
  const prepared = await withProgress((observer) => prepare(planned, { ...options, observer })).catch((error) => {
    if (!options.signal?.aborted) throw error;
  });
  if (!prepared) return 'unknown';
  const { client } = prepared.plan;
  const subject = client ? { name: client, version: parseClient(client).version } : prepared.plan.subject;

  const rows = [];
  for (const [at, scenario] of scenarios.entries()) {
    const { id: name, title: symptom } = scenario;
    const trial = await holdTrial(scenario, options, { name: `${name} (${at + 1} of ${scenarios.length})`, passes });
    const fixed = describeFixFor(scenario, subject.version);
    if (json) printJson({ name, symptom, fixed, ...trialAsJson(trial) });
    rows.push({ name, symptom, fixed, trial });
  }
  const trials = rows.map(({ trial }) => trial);
  throwIfAllRefused(trials);

  if (!json) {
    printTable([
      ['BUG', 'OUTCOME', 'FIRST FIXED', 'SYMPTOM', 'EVIDENCE'],
      ...rows.map(({ name, symptom, fixed, trial }) => [
        name,
        trial.outcome,
        fixed ?? '-',
        symptom,
        reportOf(trial) ?? '-',
      ]),
    ]);
    console.log();
    for (const { name, trial } of rows) {
      if (trial.remark) console.log(plain(`${name}: ${trial.remark} ${trial.refusal?.nextStep ?? ''}`.trim()));
    }
  }
  const counts = OUTCOMES.map((outcome) => `${trials.filter((trial) => trial.outcome === outcome).length} ${outcome}`);
  printSummary(`${plain(subject.name)}: ${counts.join(', ')}`, json);
  return verdictOfAudit(trials);
}
