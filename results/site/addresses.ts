// Where things are, from the site's root. Pages link to each other relatively, so the site works under any prefix.
import type { Entry, Night } from '../campaigns/night.js';
import { campaignSlug } from '../campaigns/record.js';

export const REPORTS_FOLDER = 'reports';
export const NIGHTS_FOLDER = 'nights';
export const FRONT_PAGE = 'index.html';
export const FEED = 'feed.xml';
export const REPORT_NAME = /\.[0-9a-f]{16}\.html$/;

/** Runs that began in the same second on two machines can have the same name, but not the same digest. */
export function reportName({ run, digest }: Pick<Entry, 'run' | 'digest'>): string {
  return `${run}.${digest}.html`;
}

/** The runs whose reports tell of a job. */
export function runsOf({ run, findings }: Pick<Entry, 'run' | 'findings'>): string[] {
  return run === undefined ? [] : [run, ...findings.map((finding) => finding.run)];
}

export function campaignPage(campaign: string | undefined): string {
  return `campaign-${campaignSlug(campaign)}.html`;
}

export function archivePage(campaign: string | undefined): string {
  return `archive-${campaignSlug(campaign)}.html`;
}

export function nightPage({ campaign, date }: Night): string {
  return `${NIGHTS_FOLDER}/${date}_${campaignSlug(campaign)}.html`;
}

/** Gives the addresses that one page links to. */
export class Links {
  /** `root` leads from the page to the site's root; `reports` are the names of those that the site has. */
  constructor(
    private readonly root: '' | '../',
    private readonly reports: ReadonlySet<string>,
  ) {}

  get front(): string {
    return `${this.root}${FRONT_PAGE}`;
  }

  get feed(): string {
    return `${this.root}${FEED}`;
  }

  archive(campaign: string | undefined): string {
    return `${this.root}${archivePage(campaign)}`;
  }

  campaign(campaign: string | undefined): string {
    return `${this.root}${campaignPage(campaign)}`;
  }

  night(night: Night): string {
    return `${this.root}${nightPage(night)}`;
  }

  report(entry: Entry): string | undefined {
    const name = reportName(entry);
    return this.reports.has(name) ? `${this.root}${REPORTS_FOLDER}/${encodeURIComponent(name)}` : undefined;
  }

  /** The run's report, or else its row in its night's page. */
  entry(night: Night, entry: Entry): string {
    return this.report(entry) ?? `${this.night(night)}#${entry.digest}`;
  }
}
