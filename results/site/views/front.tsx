// The front page of the site, or of one campaign. It answers one question: does anything need me today?
import type { VNode } from 'preact';
import { plural } from '../../../history/format.js';
import { type Verdict, worstVerdict } from '../../../history/result.js';
import { NIGHT_LOOKS, nameOf, tallyOf, titleOf, verdictOfAllAttempts } from '../../campaigns/night.js';
import { renderDocument } from '../../html/document.js';
import { Badge, type Look } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import { describeAge, overdueAt } from '../age.js';
import type { CampaignHistory, NightNews } from '../news.js';
import { Grids } from './grids.js';
import { News, summaryOf } from './news.js';
import { MissingShards } from './night.js';
import { Trend } from './trend.js';

const OVERDUE: Look = { sign: '?', word: 'Out of date', tone: 'unsure' };

/** Runs outside campaigns keep no schedule. */
const overdueOf = ({ name, news }: CampaignHistory): number =>
  name === undefined ? Infinity : overdueAt(news.map(({ night }) => night.date));

function CampaignLine({ campaign, links, now }: { campaign: CampaignHistory; links: Links; now: number }): VNode {
  const [last] = campaign.news;
  const { night } = last;
  return (
    <li>
      <Badge look={NIGHT_LOOKS[verdictOfAllAttempts(last.night)]} />{' '}
      <a href={links.campaign(campaign.name)}>{nameOf(campaign.name)}</a>, {night.date}:{' '}
      <a href={links.night(night)}>{tallyOf(night)}</a>.
      <Overdue campaign={campaign} now={now} />
      <MissingShards night={night} />
    </li>
  );
}

/** `results/browser/overdue.ts` shows it once its time has come. */
function Overdue({ campaign, now }: { campaign: CampaignHistory; now: number }): VNode {
  const { date } = campaign.news[0].night;
  const from = overdueOf(campaign);
  return (
    <p data-overdue-at={from} hidden={now < from}>
      <Badge look={OVERDUE} /> Its last night is <time datetime={date}>{describeAge(date, now)}</time>. See whether the
      campaign still runs.
    </p>
  );
}

/** Runs outside campaigns are nobody's nightly duty, so they stop counting once a campaign has a later night. */
function currentNights(campaigns: CampaignHistory[]): NightNews[] {
  const lasts = campaigns.map(({ news }) => news[0]);
  return lasts.filter(
    ({ night }) => night.campaign !== undefined || lasts.every((other) => other.night.date <= night.date),
  );
}

export function renderFrontPage(campaigns: CampaignHistory[], links: Links, { isOneOfMany = false } = {}): string {
  const now = Date.now();
  const nights = currentNights(campaigns);
  const only = campaigns.length === 1 ? campaigns[0] : undefined;
  const before = only?.news[1]?.night;
  const subject = only ? titleOf(only.news[0].night) : plural(campaigns.length, 'campaign');
  const verdict: Verdict = worstVerdict(nights.map(({ night }) => verdictOfAllAttempts(night)));
  const ifOverdue = verdict === 'invalid' ? NIGHT_LOOKS.invalid : OVERDUE;
  const look = campaigns.some((campaign) => now >= overdueOf(campaign)) ? ifOverdue : NIGHT_LOOKS[verdict];
  const headline = (shown: Look): VNode => (
    <>
      <Badge look={shown} /> {subject}
    </>
  );
  const body = (
    <>
      <header>
        <nav class="aside" aria-label="The site">
          {isOneOfMany ? <a href={links.front}>Front page</a> : 'zooquake'}
          {only && [' · ', <a href={links.archive(only.name)}>All nights and findings</a>]}
          {before && [
            ' · ',
            <a rel="prev" href={links.night(before)}>
              ← Night before, {before.date}
            </a>,
          ]}
          {' · '}
          <a href={links.feed}>News feed</a>
        </nav>
        <h1>{headline(look)}</h1>
        {look !== ifOverdue && (
          <template id="if-overdue" title={`${ifOverdue.word}: ${subject}`}>
            {headline(ifOverdue)}
          </template>
        )}
        <p class="lead">{summaryOf(nights)}</p>
        {only ? (
          <>
            <p>
              <a href={links.night(only.news[0].night)}>{tallyOf(only.news[0].night)}</a>
            </p>
            <Overdue campaign={only} now={now} />
            <MissingShards night={only.news[0].night} />
          </>
        ) : (
          <ul class="campaigns">
            {campaigns.map((campaign) => (
              <CampaignLine campaign={campaign} links={links} now={now} />
            ))}
          </ul>
        )}
      </header>
      <News nights={nights} links={links} />
      {only && <Grids night={only.news[0].night} links={links} />}
      {only && <Trend nights={only.news.map(({ night }) => night)} links={links} />}
    </>
  );
  return renderDocument(`${look.word}: ${subject}`, body, { script: 'overdue.js', feed: links.feed });
}
