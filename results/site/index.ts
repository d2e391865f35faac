import { join } from 'node:path';
import { groupBy } from '../../history/collections.js';
import { InputError } from '../../history/input-error.js';
import { renderJUnit } from '../campaigns/junit.js';
import { renderMarkdown } from '../campaigns/markdown.js';
import { type Night, nightsOf } from '../campaigns/night.js';
import { writeRecord } from '../campaigns/record.js';
import { writeAtomically } from '../store.js';
import { campaignPage, Links, nightPage, reportName, runsOf } from './addresses.js';
import { keepReports, openSite } from './folder.js';
import { groupSightings } from './sightings.js';
import { joinRecords, readStores } from './stores.js';
import { type CampaignHistory, renderCampaignPage } from './views/campaign.js';
import { renderNightPage } from './views/night.js';

export interface SiteOptions {
  /** Older nights keep only the reports of failures and of first sightings. By default 7. */
  keepNights?: number;
}

export interface BuiltSite {
  frontPage: string;
  /** Each campaign's last night. */
  latest: Night[];
  /** What was left out, and why. */
  warnings: string[];
}

function wantedReports({ nights, sightings }: CampaignHistory, keepNights: number): string[] {
  const kept = nights.flatMap(({ entries, superseded }, age) =>
    [...entries, ...superseded].filter(({ status }) => age < keepNights || status === 'finding'),
  );
  return [
    ...kept.flatMap((entry) => runsOf(entry).map((run) => ({ ...entry, run }))),
    ...sightings.flatMap(({ byTarget }) => byTarget.map(([first]) => first.entry)),
  ].map(reportName);
}

/** Merges stores into the static site in the folder `site`, which keeps the nights that it already has. */
export function buildSite(stores: string[], site: string, { keepNights = 7 }: SiteOptions = {}): BuiltSite {
  const harvest = readStores(stores);
  if (harvest.records.length === 0) {
    const cause = `There is nothing to report. ${harvest.warnings[0] ?? ''}`.trim();
    throw new InputError(cause, 'Give the folders that `--store` named.');
  }
  const records = joinRecords([...openSite(site), ...harvest.records]);
  for (const record of records) writeRecord(site, record);

  const campaigns = [...groupBy(nightsOf(records), ({ campaign }) => campaign).values()]
    .sort(([a], [b]) => Number(a.campaign === undefined) - Number(b.campaign === undefined))
    .map((nights): CampaignHistory => ({ nights, sightings: groupSightings(nights) }));
  const wanted = new Set(campaigns.flatMap((campaign) => wantedReports(campaign, keepNights)));
  const reports = keepReports(site, wanted, harvest.reports);
  const latest = campaigns.map(({ nights }) => nights[0]);

  const write = (name: string, content: string): void => writeAtomically(join(site, name), content);
  for (const campaign of campaigns) {
    for (const night of campaign.nights) write(nightPage(night), renderNightPage(night, new Links('../', reports)));
    const page = renderCampaignPage(campaign, latest, new Links('', reports));
    write(campaignPage(campaign.nights[0].campaign), page);
    if (campaign === campaigns[0]) write('index.html', page);
  }
  write('junit.xml', renderJUnit(latest));
  write('summary.md', renderMarkdown(latest));
  return { frontPage: join(site, 'index.html'), latest, warnings: harvest.warnings };
}
