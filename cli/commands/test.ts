import { type Command, Option } from 'commander';
import { TEST_OPTIONS } from '../../runs/options.js';
import { ALLOW_KNOWN, EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addOptions, addRunOptions, optionsFrom, positiveNumber } from '../run-options.js';

async function test(flags: Flags & { repeat: number; replay?: string }): Promise<void> {
  const { repeat: count, replay, json } = flags;
  const given = optionsFrom(flags);
  const { freshSeed } = await import('../../runs/plan.js');
  const { runTest } = await import('../../runs/run.js');
  const { printSummary } = await import('../output.js');
  const { describeVerdicts, runSeries } = await import('../series.js');
  const { verdictOfSeries } = await import('../../tools/repeat.js');
  const { readTestPlan, replayOptions } = await import('../../runs/replay.js');

  const options = replay === undefined ? given : replayOptions(readTestPlan(replay), given);
  const firstSeed = options.seed ?? freshSeed();
  const runs = await runSeries({ count, json, signal: given.signal }, (round, observer) =>
    runTest({ ...options, seed: firstSeed + round, observer }),
  );
  if (count > 1) printSummary(`${runs.length} runs from seed ${firstSeed}: ${describeVerdicts(runs)}`, json);
  process.exitCode = EXIT_CODES[verdictOfSeries(runs, count, flags.allowKnown)];
}

export function registerTest(program: Command): void {
  const command = program
    .command('test')
    .description('run a workload under random faults, and check the history')
    .option('--repeat <n>', 'run this many consecutive seeds', positiveNumber, 1)
    .option(...ALLOW_KNOWN)
    .addOption(
      new Option('--replay <run>', 'make a stored test again, with its load and its faults, on its target or another')
        // The stored schedule of faults and operations holds only for the run's own values of these.
        .conflicts(['workload', 'nemesis', 'nodes', 'concurrency', 'rate']),
    );
  addRunOptions(addOptions(command, TEST_OPTIONS)).action(test);
}
