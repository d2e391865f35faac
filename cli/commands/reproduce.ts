import type { Command } from 'commander';
import { worstVerdict } from '../../history/result.js';
import type { FinishedRun } from '../../runs/execute.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addRunOptions, positiveNumber, type RunFlags, runOptionsOf } from '../run-options.js';

interface ReproduceFlags extends RunFlags {
  repeat: number;
  control?: boolean;
  strict?: boolean;
}

async function reproduce(idOrFile: string, flags: ReproduceFlags): Promise<void> {
  const { repeat: count, json, strict } = flags;
  const signal = interruptSignal();
  const options = { ...runOptionsOf(flags), strict, signal };
  const { runScenario } = await import('../../runs/run.js');
  const { describeVerdicts, printSummary, runSeries, verdictsOf } = await import('../series.js');
  const scenario = await (await import('../../runs/scenarios.js')).findScenario(idOrFile);
  const shows = ({ result }: FinishedRun): boolean => result.anomalies.some(({ type }) => type === scenario.anomaly);

  const runSide = async (control: boolean): Promise<FinishedRun[]> => {
    const runs = await runSeries({ count, json, signal }, (_, observer) =>
      runScenario(scenario, { ...options, control, observer }),
    );
    const where = `${runs[0]?.plan.subject.name ?? 'its target'}${control ? ' (the control)' : ''}`;
    const rate = `${runs.filter(shows).length} of ${runs.length} runs`;
    printSummary(`${scenario.id} on ${where}: ${scenario.anomaly} in ${rate} (${describeVerdicts(runs)})\n`, json);
    return runs;
  };

  if (options.target || flags.control) {
    process.exitCode = EXIT_CODES[worstVerdict(verdictsOf(await runSide(flags.control === true), count))];
    return;
  }
  const affected = await runSide(false);
  const controlVerdicts = scenario.control ? verdictsOf(await runSide(true), count) : [];
  // The pair is a test of the scenario's claim, which fails when a completed staging does not show the bug.
  const missed = verdictsOf(affected, count).includes('unknown') ? 'unknown' : 'invalid';
  process.exitCode = EXIT_CODES[worstVerdict([affected.some(shows) ? 'valid' : missed, ...controlVerdicts])];
}

export function registerReproduce(program: Command): void {
  const command = program
    .command('reproduce')
    .description('stage a known bug: on its affected release and its control, or on the target given')
    .argument('<id|file>', 'an id from `list scenarios`, or a TypeScript file of your own')
    .option('--repeat <n>', 'run it this many times, and print the hit rate', positiveNumber, 1)
    .option('--control', "run the scenario's control alone")
    .option('--strict', "count ZooKeeper's documented limits as findings");
  addRunOptions(command).action(reproduce);
}
