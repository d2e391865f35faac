import type { Command } from 'commander';
import { parseDuration } from '../../runs/duration.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addRunOptions, positiveNumber, type RunFlags, runOptionsOf, wholeNumber } from '../run-options.js';

interface HuntFlags extends RunFlags {
  timeLimit?: number;
  seed?: number;
  jobs?: number;
  strict?: boolean;
}

async function huntCommand(flags: HuntFlags): Promise<void> {
  const { timeLimit: timeLimitMs, jobs, strict, json } = flags;
  const options = { ...runOptionsOf(flags), timeLimitMs, jobs, strict, signal: interruptSignal() };
  const { hunt } = await import('../../runs/hunt/hunt.js');
  const { freshSeed } = await import('../../runs/prepare.js');
  const { duration, plural } = await import('../../results/format.js');
  const { errorLineOf } = await import('../../results/likeness.js');
  const { plain, printResult, printSummary, styledVerdict } = await import('../output.js');
  const { describeVerdicts } = await import('../series.js');
  const seed = flags.seed ?? freshSeed();
  const { verdict, runs, quarries, sequences } = await hunt({
    ...options,
    seed,
    onStatus: (text) => text === 'checking' || console.error(plain(text)),
    onRound({ result, folder, plan }, news) {
      if (json) printResult(result, { run: folder, command: plan.command }, json);
      const types = [...new Set(result.anomalies.map(({ type }) => type))].join(', ');
      const remark = types
        ? ` (${types}${news.length > 0 ? '; new' : ''})`
        : result.doubts[0]
          ? ` (${result.doubts[0].cause})`
          : '';
      console.error(plain(`${result.verdict}: ${result.tested}${remark}`));
    },
  });
  const subject = runs[0]?.plan.subject.name ?? 'the target';
  // One bug seldom breaks just one guarantee, so the kinds that a round was first to show stand together.
  const firstRuns = new Set(quarries.map(({ runs: [run] }) => run));
  const lines = [...firstRuns].flatMap((run) => [
    ...quarries
      .filter(({ runs: [firstRun] }) => firstRun === run)
      .flatMap(({ first, foundAfterMs, runs: { length } }) => [
        `  ${first.type}, first after ${duration(foundAfterMs)}, in ${plural(length, 'round')}: ${first.message}`,
        ...(errorLineOf(first) ? [`    | ${errorLineOf(first)}`] : []),
      ]),
    `    run: ${run?.folder}`,
  ]);
  if (quarries.length > 0) lines.push('  Open report.html in a run, or make it smaller with `zooquake shrink RUN`.');
  const headline = `a hunt on ${subject} with seed ${seed}; ${runs.length} rounds (${describeVerdicts(runs)}) reached ${sequences} sequences of protocol states`;
  printSummary([`${styledVerdict(verdict)}: ${plain(headline)}`, ...lines.map(plain)].join('\n'), json);
  process.exitCode = EXIT_CODES[verdict];
}

export function registerHunt(program: Command): void {
  const command = program
    .command('hunt')
    .description('look for unknown bugs, in short rounds of faults that strike at protocol moments')
    .option('--time-limit <time>', 'how long to go on (default: 10m)', parseDuration)
    .option('--seed <n>', 'decides the first rounds (default: a fresh one)', wholeNumber)
    .option('--jobs <n>', 'how many rounds run at once (default: one for each core, up to 4)', positiveNumber)
    .option('--strict', "count ZooKeeper's documented limits as findings");
  addRunOptions(command).action(huntCommand);
}
