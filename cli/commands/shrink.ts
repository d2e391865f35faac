import type { Command } from 'commander';
import type { Result } from '../../history/result.js';
import { parseDuration } from '../../runs/duration.js';
import { OPTIONS } from '../../runs/options.js';
import type { Shrinking } from '../../tools/shrink/shrink.js';
import { EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addOptions, addTargetOptions, optionsFrom } from '../run-options.js';

function unrepeated(folder: string, { anomaly, trials, hitRate }: Shrinking): Result {
  const doubt = hitRate
    ? { cause: `None of ${trials} replays showed ${anomaly}.`, nextStep: 'Give a longer --time-limit.' }
    : {
        cause: `The same seed no longer gives ${anomaly}, so another version of zooquake made the run.`,
        nextStep: 'Shrink it with that version, or find the failure again with this one.',
      };
  const nothing = { anomalies: [], notes: [], checkers: [], operations: { ok: 0, fail: 0, info: 0 } };
  return { verdict: 'unknown', tested: `replays of ${folder}`, doubts: [doubt], ...nothing };
}

async function shrinkRun(folder: string, flags: Flags & { anomaly?: string }): Promise<void> {
  const { anomaly, json } = flags;
  const options = optionsFrom(flags);
  const { shrink } = await import('../../tools/shrink/shrink.js');
  const { describeSize, describeSchedule } = await import('../../tools/shrink/candidate.js');
  const { plain, printJson, printResult } = await import('../output.js');
  const onStatus = (text: string): void => console.error(plain(text));
  const shrinking = await shrink(folder, { ...options, anomaly, onStatus });

  const { run, ...summary } = shrinking;
  const result = run?.result ?? unrepeated(folder, shrinking);
  const origin = { run: run?.folder ?? folder, command: run?.plan.command };
  process.exitCode = EXIT_CODES[result.verdict];
  if (json) return printJson({ ...result, ...origin, shrink: summary });
  // A shrunk run has so few operations that its doubts about coverage tell nothing.
  printResult(run ? { ...result, doubts: [] } : result, origin, json);
  if (!run) return;
  const { from, to, trials, isFinished, hitRate } = summary;
  const replays = hitRate?.runs
    ? `Hit rate: ${hitRate.hits} of ${hitRate.runs} fresh replays showed it.`
    : 'No time was left to measure the hit rate.';
  const lines = [
    `${summary.anomaly} needed ${describeSize(from)}. After ${trials} runs it needs ${describeSize(to)}:`,
    ...describeSchedule(run.plan),
    hitRate ? replays : 'Every replay gives this very history.',
    ...(isFinished ? [] : ['The search was cut short. Shrink the new run to go on.']),
  ];
  console.log(`\n${lines.map(plain).join('\n')}`);
}

export function registerShrink(program: Command): void {
  const command = program
    .command('shrink')
    .description('take faults, clients and operations out of an invalid run while its anomaly still shows')
    .argument('<run>', 'the folder of a run of `zooquake test`')
    .option('--anomaly <type>', "the type of finding to keep (default: that of the run's first)")
    .option('--time-limit <time>', 'how long to search (default: 10m)', parseDuration)
    .option('--store <dir>', 'where to keep the smallest run (default: beside the run)')
    .option('--json', 'print one JSON object for the smallest run');
  // Code that a stored plan names is run only if the command line names it again.
  addTargetOptions(addOptions(command, { exec: OPTIONS.exec, jvmArgs: OPTIONS.jvmArgs })).action(shrinkRun);
}
