import { InputError } from '../history/input-error.js';
import { type Verdict, worstVerdict } from '../history/result.js';
import type { RunOptions } from '../runs/plan.js';
import { choiceOf } from '../runs/plan.js';
import type { FinishedRun } from '../runs/run.js';
import { runScenario } from '../runs/run.js';
import { findScenario, type LoadedScenario } from '../runs/scenarios.js';
import { clientScenarios, scenariosOf } from '../scenarios/clients/index.js';
import { scenarios } from '../scenarios/index.js';
import { reproduces } from '../tools/catalog/claims.js';
import { verdictOfPair } from '../tools/catalog/verdicts.js';
import { verdictOfSeries } from '../tools/repeat.js';
import { audit } from './audit.js';
import { compareReleases } from './comparison.js';
import { printSummary } from './output.js';
import { describeVerdicts, runSeries } from './series.js';

type Options = RunOptions & { signal: AbortSignal; client?: string; upgradeTo?: string };

interface Flags {
  repeat: number;
  control?: boolean;
  json?: boolean;
}

async function runSides(scenario: LoadedScenario, options: Options, flags: Flags): Promise<Verdict> {
  const { repeat: count, json } = flags;
  const { seed } = options;
  const shows = ({ result }: FinishedRun): boolean => reproduces(scenario, result);

  const runSide = async (control: boolean): Promise<FinishedRun[]> => {
    const runs = await runSeries({ count, json, signal: options.signal }, (round, observer) =>
      runScenario(scenario, { ...options, seed: seed === undefined ? undefined : seed + round, control, observer }),
    );
    if (!runs[0]) return runs;
    const where = `${runs[0].plan.client ?? runs[0].plan.subject.name}${control ? ' (the control)' : ''}`;
    const anomaly = [scenario.anomaly, ...(scenario.alsoShowsAs ?? [])].join(' or ');
    const rate = `${runs.filter(shows).length} of ${runs.length} runs`;
    printSummary(`${scenario.id} on ${where}: ${anomaly} in ${rate} (${describeVerdicts(runs)})\n`, json);
    return runs;
  };

  const { defect } = scenario.affected;
  if (defect && (options.target?.kind ?? 'builtin') === 'builtin') {
    const model = `a model of the bug on zooquake's own server (the planted defect ${defect})`;
    printSummary(`${scenario.id} runs ${model}, and not the software in which the bug was found.\n`, json);
  }
  if (options.target || options.client || flags.control)
    return verdictOfSeries(await runSide(flags.control === true), count);
  return verdictOfPair(scenario, await runSide(false), scenario.control && (await runSide(true)), count);
}

async function reproduceAll(options: Options, flags: Flags): Promise<Verdict> {
  const { client } = options;
  const bugs = client ? scenariosOf(client) : scenarios;
  const { target = client && bugs[0] ? choiceOf(bugs[0].affected) : undefined } = options;
  if (target && flags.control) {
    throw new InputError('An audit of a target runs no controls.', 'Leave out --control, or name one scenario.');
  }
  if (target) return audit(bugs, { ...options, target }, { passes: flags.repeat, json: flags.json });
  const verdicts = new Map<string, Verdict>();
  for (const scenario of [...scenarios, ...clientScenarios].filter(({ control }) => control || !flags.control)) {
    verdicts.set(scenario.id, await runSides(scenario, options, flags));
  }
  const others = [...verdicts].filter(([, verdict]) => verdict !== 'valid').map(([id]) => id);
  const tally = `${verdicts.size - others.length} of ${verdicts.size} scenarios did as they claim`;
  printSummary(others.length > 0 ? `${tally}; not ${others.join(', ')}` : tally, flags.json);
  return worstVerdict([...verdicts.values()]);
}

/** Stages one scenario, or all of them, and prints what showed. */
export async function runReproduction(idOrFile: string, options: Options, flags: Flags): Promise<Verdict> {
  const isAll = idOrFile.trim().toLowerCase() === 'all';
  const { target, upgradeTo } = options;
  if (upgradeTo !== undefined) {
    if (!target || flags.control) {
      throw new InputError(
        '--upgrade-to compares a target with a release.',
        'Give --zookeeper VERSION, and no --control.',
      );
    }
    const chosen = isAll ? scenarios : [await findScenario(idOrFile)];
    return compareReleases(chosen, { ...options, target }, { upgradeTo, passes: flags.repeat, json: flags.json });
  }
  if (isAll) return reproduceAll(options, flags);
  return runSides(await findScenario(idOrFile), options, flags);
}
