import type { Command } from 'commander';
import { distinct } from '../../history/collections.js';
import { standingVerdict } from '../../history/result.js';
import { parseDuration } from '../../runs/duration.js';
import { ALLOW_KNOWN, EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addRunOptions, optionsFrom, positiveNumber } from '../run-options.js';

async function huntCommand(flags: Flags & { jobs?: number }): Promise<void> {
  const { jobs, json } = flags;
  const options = { ...optionsFrom(flags), jobs };
  const { hunt } = await import('../../tools/hunt/hunt.js');
  const { freshSeed } = await import('../../runs/plan.js');
  const { duration, plural } = await import('../../history/format.js');
  const { errorLineOf } = await import('../../results/signature.js');
  const { standingInBrief, plain, printResult, printSummary, styledVerdict } = await import('../output.js');
  const { verdictOfRounds } = await import('../../tools/repeat.js');
  const { describeVerdicts } = await import('../series.js');
  const seed = options.seed ?? freshSeed();
  const { verdict, runs, groups, sequences } = await hunt({
    ...options,
    seed,
    onStatus: (text) => text === 'checking' || console.error(plain(text)),
    onRound({ result, folder, plan }) {
      if (json) printResult(result, { run: folder, command: plan.command }, json);
      const types = [...new Set(result.anomalies.map(({ type }) => type))].join(', ');
      const remark = types
        ? ` (${types}; ${distinct(result.anomalies.map((each) => standingInBrief(each, result.bugs))).join('; ')})`
        : result.doubts[0]
          ? ` (${result.doubts[0].cause})`
          : '';
      console.error(plain(`${result.verdict}: ${result.tested}${remark}`));
    },
  });
  const subject = runs[0]?.plan.subject.name ?? 'the target';
  // One bug seldom breaks just one guarantee, so the kinds that a round was first to show stand together.
  const firstRuns = new Set(groups.map(({ runs: [run] }) => run));
  const lines = [...firstRuns].flatMap((run) => [
    ...groups
      .filter(({ runs: [firstRun] }) => firstRun === run)
      .flatMap(({ first, foundAfterMs, runs: { length } }) => [
        `  ${first.type}, first after ${duration(foundAfterMs)}, in ${plural(length, 'round')}: ${first.message}`,
        `    ${standingInBrief(first, run?.result.bugs)}`,
        ...(first.origin ? [`    ${first.origin}`] : []),
        ...(errorLineOf(first) ? [`    | ${errorLineOf(first)}`] : []),
      ]),
    `    run: ${run?.folder}`,
  ]);
  if (groups.length > 0) lines.push('  Open report.html in a run, or make it smaller with `zooquake shrink RUN`.');
  const headline = `a hunt on ${subject} with seed ${seed}; ${runs.length} rounds (${describeVerdicts(runs)}) reached ${sequences} sequences of protocol states`;
  printSummary([`${styledVerdict(verdict)}: ${plain(headline)}`, ...lines.map(plain)].join('\n'), json);
  process.exitCode = EXIT_CODES[verdictOfRounds(runs.map(({ result }) => standingVerdict(result, flags.allowKnown)))];
}

export function registerHunt(program: Command): void {
  const command = program
    .command('hunt')
    .description('look for unknown bugs, in short rounds of faults that strike at protocol moments')
    .option('--time-limit <time>', 'how long to go on (default: 10m)', parseDuration)
    .option(...ALLOW_KNOWN)
    .option('--jobs <n>', 'how many rounds run at once (default: three for every two cores, up to 6)', positiveNumber);
  addRunOptions(command).action(huntCommand);
}
