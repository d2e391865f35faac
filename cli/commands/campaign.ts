import { join } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { plural } from '../../history/format.js';
import { InputError } from '../../history/input-error.js';
import type { Shard } from '../../results/campaigns/record.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';

interface CampaignFlags {
  store: string;
  shard?: Shard;
  night?: string;
  dryRun?: boolean;
  json?: boolean;
}

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,4})\/(\d{1,4})$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Write it like 2/4. Shards count from 1.');
  return { index, count };
}

function parseNight(text: string): string {
  if (new Date(text).toJSON()?.slice(0, 10) !== text) throw new InvalidArgumentError('Write it like 2026-03-01.');
  return text;
}

async function campaign(file: string, flags: CampaignFlags): Promise<void> {
  const { store, shard = { index: 1, count: 1 }, json } = flags;
  const signal = interruptSignal();
  const { plain, printJson, printSummary, printTable } = await import('../output.js');
  const { loadCampaign, planNight, today } = await import('../../tools/campaign/campaign.js');
  const { runShard } = await import('../../tools/campaign/shard.js');
  const { NIGHT_LOOKS, STATUSES, needsAttention, tallyOf, titleOf, verdictOfNight, worstFirst } = await import(
    '../../results/campaigns/night.js'
  );
  const loaded = await loadCampaign(file);
  if (shard.count > loaded.cells.length) {
    throw new InputError(`${file} has ${loaded.cells.length} runs, too few for ${shard.count} shards.`, 'Use fewer.');
  }
  if (flags.dryRun) {
    const jobs = planNight(loaded, flags.night ?? today(), shard.count).filter((job) => job.shard === shard.index);
    if (json) for (const { name, task } of jobs) printJson({ name, seed: task.options.seed });
    else printTable(jobs.map(({ name, task }) => [name, `seed ${task.options.seed}`]));
    return;
  }

  const progress = { done: 0, total: 0 };
  const { night, junit, markdown } = await runShard(loaded, {
    store,
    shard,
    night: flags.night,
    signal,
    onBegin({ night, total, resumed }) {
      Object.assign(progress, { done: resumed, total });
      const resuming = resumed > 0 ? `; resuming, with ${resumed} done` : '';
      console.error(
        plain(`${loaded.name}, ${night}, shard ${shard.index} of ${shard.count}: ${plural(total, 'run')}${resuming}`),
      );
    },
    onStart: ({ name }) => console.error(plain(`running ${name}`)),
    onEnd({ name }, { outcome: { status, remark, seconds }, runs }) {
      const line = `[${++progress.done}/${progress.total}] ${STATUSES[status].word}: ${name} (${Math.round(seconds)} s)`;
      console.error(plain(line));
      if (runs.length === 0) console.error(plain(`  ${remark}`));
      for (const { result, folder, plan } of json ? runs : []) {
        printJson({ ...result, run: folder, command: plan.command, name, status });
      }
    },
  });
  const verdict = verdictOfNight(night);
  const lines = [
    `${NIGHT_LOOKS[verdict].word}: ${titleOf(night)}; ${tallyOf(night)}`,
    ...worstFirst(night.entries)
      .filter((entry) => needsAttention(entry) && entry.seconds > 0)
      .flatMap(({ status, name, remark, run }) => [
        `  ${STATUSES[status].word}: ${name}`,
        `    ${remark}`,
        ...(run ? [`    report: ${join(store, run, 'report.html')}`] : []),
      ]),
    `  JUnit: ${junit}`,
    `  summary: ${markdown}`,
    ...(signal.aborted ? ['  Give the same command again to resume.'] : []),
  ];
  printSummary(lines.map(plain).join('\n'), json);
  process.exitCode = EXIT_CODES[verdict];
}

export function registerCampaign(program: Command): void {
  program
    .command('campaign')
    .description('run a matrix of tests, scenarios and hunts from a YAML file')
    .argument('<file>', 'the campaign')
    .option('--shard <i/n>', "run this machine's share of it", parseShard)
    .option('--night <date>', 'names the night and decides its seeds (default: today, in UTC)', parseNight)
    .option('--dry-run', 'check the file and list its runs')
    .option('--store <dir>', 'where runs are kept', 'store')
    .option('--json', 'print one JSON object for each run')
    .action(campaign);
}
