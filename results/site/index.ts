import { join } from 'node:path';
import { groupBy } from '../../history/collections.js';
import { InputError } from '../../history/input-error.js';
import { renderJUnit } from '../campaigns/junit.js';
import { renderMarkdown } from '../campaigns/markdown.js';
import { type Night, nightsOf } from '../campaigns/night.js';
import { writeRecord } from '../campaigns/record.js';
import { writeAtomically } from '../store.js';
import { archivePage, campaignPage, FEED, FRONT_PAGE, Links, nightPage, reportName, runsOf } from './addresses.js';
import { renderFeed } from './feed.js';
import { openSite } from './folder.js';
import { type CampaignHistory, newsOf } from './news.js';
import { keepReports } from './reports.js';
import { groupSightings } from './sightings.js';
import { forPublishing, joinRecords, readStores } from './stores.js';
import { renderArchivePage } from './views/archive.js';
import { renderBanner } from './views/banner.js';
import { renderFrontPage } from './views/front.js';
import { renderNightPage } from './views/night.js';
import type { Neighbours } from './views/way-back.js';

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

function historyOf(nights: [Night, ...Night[]]): CampaignHistory {
  const groups = groupSightings(nights);
  return { name: nights[0].campaign, groups, news: newsOf(nights, groups) as CampaignHistory['news'] };
}

function neighboursOf({ news }: CampaignHistory, age: number): Neighbours {
  return { before: news[age + 1]?.night, after: news[age - 1]?.night };
}

/** The banners of the reports that the site keeps, by the reports' names. */
function wantedReports(campaign: CampaignHistory, keepNights: number): [string, string][] {
  const links = new Links('../', new Set());
  const firsts = new Set(campaign.groups.flatMap(({ byTarget }) => byTarget.map(([{ entry }]) => reportName(entry))));
  return campaign.news.flatMap(({ night }, age) =>
    [...night.superseded, ...night.entries].flatMap((entry) =>
      runsOf(entry).flatMap((run): [string, string][] => {
        const name = reportName({ ...entry, run });
        if (age >= keepNights && entry.status !== 'finding' && !firsts.has(name)) return [];
        return [[name, renderBanner(night, { ...entry, run }, neighboursOf(campaign, age), links)]];
      }),
    ),
  );
}

/** Merges stores into the static site in the folder `site`, which keeps the nights that it already has. */
export function buildSite(stores: string[], site: string, { keepNights = 7 }: SiteOptions = {}): BuiltSite {
  const contents = readStores(stores);
  if (contents.records.length === 0) {
    const cause = `There is nothing to report. ${contents.warnings[0] ?? ''}`.trim();
    throw new InputError(cause, 'Give the folders that `--store` named.');
  }
  const records = joinRecords([...openSite(site), ...contents.records]).map(forPublishing);
  for (const record of records) writeRecord(site, record);

  const campaigns = [...groupBy(nightsOf(records), ({ campaign }) => campaign).values()]
    .sort(([a], [b]) => Number(a.campaign === undefined) - Number(b.campaign === undefined))
    .map(historyOf);
  const wanted = new Map(campaigns.flatMap((campaign) => wantedReports(campaign, keepNights)));
  const reports = keepReports(site, wanted, contents.reports);
  const [fromRoot, fromFolder] = [new Links('', reports), new Links('../', reports)];

  const write = (name: string, content: string): void => writeAtomically(join(site, name), content);
  for (const campaign of campaigns) {
    for (const [age, news] of campaign.news.entries()) {
      write(nightPage(news.night), renderNightPage(news, neighboursOf(campaign, age), fromFolder));
    }
    write(archivePage(campaign.name), renderArchivePage(campaign, fromRoot));
    write(campaignPage(campaign.name), renderFrontPage([campaign], fromRoot, { isOneOfMany: campaigns.length > 1 }));
  }
  const latest = campaigns.map(({ news }) => news[0].night);
  write(FRONT_PAGE, renderFrontPage(campaigns, fromRoot));
  write(FEED, renderFeed(campaigns, fromRoot));
  write('junit.xml', renderJUnit(latest));
  write('summary.md', renderMarkdown(latest));
  return { frontPage: join(site, FRONT_PAGE), latest, warnings: contents.warnings };
}
