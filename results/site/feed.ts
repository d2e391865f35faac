import xmlbuilder from 'xmlbuilder';
import { countOf, type Night, nameOf, titleOf } from '../campaigns/night.js';
import { digestOf } from '../campaigns/record.js';
import { describeStanding, standingOf } from '../standing.js';
import type { Links } from './addresses.js';
import { type CampaignHistory, describeChange, isFresh, type NightNews, targetsOf } from './news.js';

const MOST_ITEMS = 200;
const MOST_RUNS = 20;

interface Item {
  night: Night;
  /** Stays as it is when the site is built again, so that a reader shows each item once. */
  key: string[];
  title: string;
  text: string;
}

function itemsOf({ night, findings, runs }: NightNews): Item[] {
  const ofFindings = findings
    .filter((news) => isFresh(news) || news.change === 'gone')
    .map((news): Item => {
      const [sighting] = news.sightings;
      const standing = standingOf(sighting, sighting.entry.bugs);
      return {
        night,
        key: [news.change, sighting.signature, sighting.entry.name, standing?.word ?? ''],
        title: `${sighting.type} on ${targetsOf(news)}: ${describeChange(news)}`,
        text: [sighting.message, sighting.errorLine, standing && describeStanding(standing)].filter(Boolean).join('\n'),
      };
    });
  const ofRuns = runs
    .filter(({ isNew }) => isNew)
    .map(({ status, entries }): Item => {
      const lines = entries.slice(0, MOST_RUNS).map(({ name, remark }) => `${name}: ${remark}`);
      return { night, key: [status], title: `Runs: ${countOf(status, entries.length)}`, text: lines.join('\n') };
    });
  return [...ofFindings, ...ofRuns];
}

const midnightOf = (date = ''): string => `${date}T00:00:00Z`;

/** An Atom feed of the news alone. The site does not know its own address, so the links are relative. */
export function renderFeed(campaigns: CampaignHistory[], links: Links): string {
  const news = campaigns.flatMap((each) => each.news).sort((a, b) => b.night.date.localeCompare(a.night.date));
  const feed = xmlbuilder
    .create('feed', { encoding: 'UTF-8', invalidCharReplacement: '\ufffd' })
    .att('xmlns', 'http://www.w3.org/2005/Atom');
  const oldest = news.at(-1)?.night;
  feed.ele('id', `urn:zooquake:${digestOf(oldest?.campaign, oldest?.date)}`);
  feed.ele('title', `zooquake: ${campaigns.map(({ name }) => nameOf(name)).join(', ')}`);
  feed.ele('updated', midnightOf(news[0]?.night.date));
  feed.ele('author').ele('name', 'zooquake');
  feed.ele('link', { href: links.front });
  for (const { night, key, title, text } of news.flatMap(itemsOf).slice(0, MOST_ITEMS)) {
    const entry = feed.ele('entry');
    entry.ele('id', `urn:zooquake:${digestOf(night.campaign, night.date, key)}`);
    entry.ele('title', {}, `${title} (${titleOf(night)})`);
    entry.ele('updated', midnightOf(night.date));
    entry.ele('link', { href: links.night(night) });
    entry.ele('summary', {}, text);
  }
  return `${feed.end({ pretty: true })}\n`;
}
