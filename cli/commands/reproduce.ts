import type { Command } from 'commander';
import { InputError } from '../../history/input-error.js';
import { type Verdict, worstVerdict } from '../../history/result.js';
import type { FinishedRun } from '../../runs/execute.js';
import type { RunOptions } from '../../runs/prepare.js';
import type { LoadedScenario } from '../../runs/scenarios.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addRunOptions, positiveNumber, type RunFlags, runOptionsOf, wholeNumber } from '../run-options.js';

interface ReproduceFlags extends RunFlags {
  repeat: number;
  seed?: number;
  control?: boolean;
  strict?: boolean;
}

async function runSides(
  scenario: LoadedScenario,
  options: RunOptions & { signal: AbortSignal },
  flags: ReproduceFlags,
): Promise<Verdict> {
  const { repeat: count, seed, json } = flags;
  const { runScenario } = await import('../../runs/run.js');
  const { showsBug } = await import('../../runs/catalog/claims.js');
  const { describeVerdicts, printSummary, runSeries, verdictsOf } = await import('../series.js');
  const shows = ({ result }: FinishedRun): boolean => showsBug(scenario, result);

  const runSide = async (control: boolean): Promise<FinishedRun[]> => {
    const runs = await runSeries({ count, json, signal: options.signal }, (round, observer) =>
      runScenario(scenario, { ...options, seed: seed === undefined ? undefined : seed + round, control, observer }),
    );
    if (!runs[0]) return runs;
    const where = `${runs[0].plan.subject.name}${control ? ' (the control)' : ''}`;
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
  if (options.target || flags.control) return worstVerdict(verdictsOf(await runSide(flags.control === true), count));
  const affected = await runSide(false);
  const controlVerdicts = scenario.control ? verdictsOf(await runSide(true), count) : [];
  // The pair is a test of the scenario's claim, which fails when a completed staging does not show the bug.
  const missed = verdictsOf(affected, count).includes('unknown') ? 'unknown' : 'invalid';
  return worstVerdict([affected.some(shows) ? 'valid' : missed, ...controlVerdicts]);
}

async function reproduceAll(options: RunOptions & { signal: AbortSignal }, flags: ReproduceFlags): Promise<Verdict> {
  const { scenarios } = await import('../../scenarios/index.js');
  const { target } = options;
  if (target && flags.control) {
    throw new InputError('An audit of a target runs no controls.', 'Leave out --control, or name one scenario.');
  }
  if (target) {
    const { audit } = await import('../audit.js');
    return audit(scenarios, { ...options, target }, { passes: flags.repeat, json: flags.json });
  }
  const verdicts = new Map<string, Verdict>();
  for (const scenario of scenarios.filter(({ control }) => control || !flags.control)) {
    verdicts.set(scenario.id, await runSides(scenario, options, flags));
  }
  const others = [...verdicts].filter(([, verdict]) => verdict !== 'valid').map(([id]) => id);
  const tally = `${verdicts.size - others.length} of ${verdicts.size} scenarios did as they claim`;
  const { printSummary } = await import('../series.js');
  printSummary(others.length > 0 ? `${tally}; not ${others.join(', ')}` : tally, flags.json);
  return worstVerdict([...verdicts.values()]);
}

async function reproduce(idOrFile: string, flags: ReproduceFlags): Promise<void> {
  const options = { ...runOptionsOf(flags), seed: flags.seed, strict: flags.strict, signal: interruptSignal() };
  const { findScenario } = await import('../../runs/scenarios.js');
  const verdict =
    idOrFile.trim().toLowerCase() === 'all'
      ? await reproduceAll(options, flags)
      : await runSides(await findScenario(idOrFile), options, flags);
  process.exitCode = EXIT_CODES[verdict];
}

export function registerReproduce(program: Command): void {
  const command = program
    .command('reproduce')
    .description('stage a known bug: on its affected release and its control, or on the target given')
    .argument('<id|file|all>', 'an id from `list scenarios`, a TypeScript file of your own, or `all` to audit a target')
    .option('--repeat <n>', 'run it this many times, and print the hit rate', positiveNumber, 1)
    .option('--seed <n>', 'decides all timing in simulation (default: a fresh one)', wholeNumber)
    .option('--control', "run the scenario's control alone")
    .option('--strict', "count ZooKeeper's documented limits as findings");
  addRunOptions(command).action(reproduce);
}
