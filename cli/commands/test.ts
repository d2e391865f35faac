import { type Command, Option } from 'commander';
import { worstVerdict } from '../../history/result.js';
import { parseDuration } from '../../runs/duration.js';
import type { TestOptions } from '../../runs/run.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addRunOptions, commaList, positiveNumber, type RunFlags, runOptionsOf, wholeNumber } from '../run-options.js';

interface TestFlags extends RunFlags {
  workload?: string;
  nemesis?: string[];
  nodes?: number;
  concurrency?: number;
  rate?: number;
  timeLimit?: number;
  seed?: number;
  repeat: number;
  strict?: boolean;
  upgradeTo?: string;
  observers?: number;
  preload?: number;
  maxOutage?: number;
  exec?: string;
  model?: string;
  replay?: string;
}

async function test(flags: TestFlags): Promise<void> {
  const { workload, nemesis: nemeses, nodes, concurrency, rate, timeLimit: timeLimitMs, strict, json } = flags;
  const { upgradeTo, observers, preload, maxOutage: maxOutageMs, exec, model } = flags;
  const signal = interruptSignal();
  const given = {
    ...runOptionsOf(flags),
    workload,
    nemeses,
    nodes,
    concurrency,
    rate,
    timeLimitMs,
    upgradeTo,
    observers,
    preload,
    maxOutageMs,
    exec,
    model,
    strict,
    signal,
  };
  const { freshSeed } = await import('../../runs/prepare.js');
  const { runTest } = await import('../../runs/run.js');
  const { printSummary } = await import('../output.js');
  const { describeVerdicts, runSeries, verdictsOf } = await import('../series.js');
  const { readTestPlan, replayOptions } = await import('../../runs/replay.js');
  const options: TestOptions = flags.replay === undefined ? given : replayOptions(readTestPlan(flags.replay), given);
  const firstSeed = flags.seed ?? options.seed ?? freshSeed();
  const runs = await runSeries({ count: flags.repeat, json, signal }, (round, observer) =>
    runTest({ ...options, seed: firstSeed + round, observer }),
  );
  if (flags.repeat > 1) printSummary(`${runs.length} runs from seed ${firstSeed}: ${describeVerdicts(runs)}`, json);
  process.exitCode = EXIT_CODES[worstVerdict(verdictsOf(runs, flags.repeat))];
}

export function registerTest(program: Command): void {
  const command = program
    .command('test')
    .description('run a workload under random faults, and check the history')
    .option('--workload <name>', 'what clients do; see `list workloads` (default: mixed)')
    .option('--nemesis <a,b|all|none>', 'the faults; see `list nemeses` (default: partition,pause,kill)', commaList)
    .option('--nodes <n>', 'the size of the ensemble, from 1 to 7 (default: 3)', wholeNumber)
    .option('--concurrency <n>', 'the number of workers (default: 10, and 30 for mixed)', wholeNumber)
    .option(
      '--rate <n>',
      'operations a second over all clients; 0 for no limit (default: 300, and 100 with --connect)',
      wholeNumber,
    )
    .option(
      '--time-limit <time>',
      'how long the load lasts (default: 30s, or 150 ticks if that is longer)',
      parseDuration,
    )
    .option('--seed <n>', 'decides the operations and the faults (default: a fresh one)', wholeNumber)
    .option('--repeat <n>', 'run this many consecutive seeds', positiveNumber, 1)
    .addOption(
      new Option('--replay <run>', 'make a stored test again, with its load and its faults, on its target or another')
        // Its schedule is written in terms of these.
        .conflicts(['workload', 'nemesis', 'nodes', 'concurrency', 'rate']),
    )
    .option('--strict', "count ZooKeeper's documented limits as findings")
    .optionsGroup("An operator's changes:")
    .option('--upgrade-to <version>', 'roll the ensemble to this release under load, and back')
    .option('--observers <n>', 'add this many nodes that do not vote, up to 4', wholeNumber)
    .option('--preload <n>', 'put this many nodes in the tree first', wholeNumber)
    .option('--max-outage <time>', 'make a longer gap in writes a finding, if a quorum was healthy', parseDuration)
    .optionsGroup('Your own clients:')
    .option('--exec <command>', 'run this program against the ensemble while faults strike, and judge its exit code')
    .option('--model <name>', 'judge the history that it writes too; see `list models`');
  addRunOptions(command).action(test);
}
