import type { Command } from 'commander';
import { positiveNumber } from '../run-options.js';

interface ReportFlags {
  out: string;
  keep: number;
  json?: boolean;
}

async function report(stores: string[], { out, keep, json }: ReportFlags): Promise<void> {
  const { plain, printJson } = await import('../output.js');
  const { buildSite } = await import('../../results/site/index.js');
  const { NIGHT_LOOKS, tallyOf, titleOf, verdictOfAllAttempts } = await import('../../results/campaigns/night.js');
  const { frontPage, latest, warnings } = buildSite(stores, out, { keepNights: keep });
  for (const warning of warnings) console.error(`left out: ${plain(warning)}`);
  for (const night of latest) {
    const { missingShards } = night;
    const verdict = verdictOfAllAttempts(night);
    if (json) printJson({ name: titleOf(night), verdict, missingShards, site: frontPage });
    else {
      console.log(plain(`${NIGHT_LOOKS[verdict].word}: ${titleOf(night)}; ${tallyOf(night)}`));
      for (const shard of missingShards) console.log(`  shard ${shard} is missing`);
    }
  }
  if (!json) console.log(`site: ${frontPage}`);
}

export function registerReport(program: Command): void {
  program
    .command('report')
    .description('merge stores into a static site, which keeps the nights that it already has')
    .argument('[stores...]', 'the stores', ['store'])
    .option('--out <dir>', 'the site', 'site')
    .option('--keep <nights>', 'older nights keep only the reports of failures and first sightings', positiveNumber, 7)
    .option('--json', "print one JSON object for each campaign's last night")
    .action(report);
}
