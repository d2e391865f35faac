// What is new comes first, then what was fixed and what is unresolved. What is known is folded away.
import type { VNode } from 'preact';
import { count, plural } from '../../../history/format.js';
import { countOf, type Night, nameOf, STATUSES } from '../../campaigns/night.js';
import { Badge, type Look, Section } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import { describeChange, type FindingNews, isExpected, isFresh, type NightNews, type RunNews } from '../news.js';
import { Account } from './finding.js';

const MOST_RUNS = 5;

interface CardProps<News> {
  news: News;
  night: Night;
  links: Links;
  /** Set where cards of several campaigns stand together. */
  campaign?: string;
}

function lookOf(news: FindingNews): Look {
  const word = describeChange(news);
  if (news.change === 'gone') return { sign: '✓', word, tone: 'good' };
  if (isExpected(news)) return { sign: '●', word, tone: 'known' };
  return { sign: isFresh(news) ? '★' : '✗', word, tone: 'bad' };
}

function FindingCard({ news, night, links, campaign }: CardProps<FindingNews>): VNode {
  const { group, sightings } = news;
  const look = lookOf(news);
  return (
    <article class={`card ${look.tone}`}>
      <h3>
        <Badge look={look} /> <code>{sightings[0].type}</code> on{' '}
        {sightings.map((each, at) => (
          <>
            {at > 0 && ', '}
            <a href={links.entry(each.night, each.entry)}>{each.entry.target}</a>
          </>
        ))}
      </h3>
      <Account sighting={sightings[0]} isOld={group.first.night !== night} />
      <p class="aside">
        {campaign && `${campaign} · `}
        {sightings[0].entry.name}
        {sightings.every(({ entry }) => night.superseded.some(({ findings }) => findings === entry.findings)) &&
          ', in an earlier attempt at this night'}
        {' · '}
        <a href={`${links.archive(night.campaign)}#${group.id}`}>
          {group.first.night === night ? 'Its history' : `First seen ${group.first.night.date}`}
        </a>
      </p>
    </article>
  );
}

function RunsCard({ news: { status, entries }, night, links, campaign }: CardProps<RunNews>): VNode {
  return (
    <article class={`card ${STATUSES[status].tone}`}>
      <h3>
        <Badge look={{ ...STATUSES[status], word: countOf(status, entries.length) }} /> {campaign}
      </h3>
      {entries.slice(0, MOST_RUNS).map((entry) => (
        <p>
          <a href={links.entry(night, entry)}>{entry.name}</a>: {entry.remark}
        </p>
      ))}
      {entries.length > MOST_RUNS && (
        <p class="aside">
          <a href={`${links.night(night)}#${entries[0].digest}`}>And {count(entries.length - MOST_RUNS)} more</a>
        </p>
      )}
    </article>
  );
}

/** The news of one night, or of the last night of each campaign. */
export function News({ nights, links }: { nights: NightNews[]; links: Links }): VNode {
  const common = (night: Night) => ({ night, links, campaign: nights.length > 1 ? nameOf(night.campaign) : undefined });
  const findingCards = (fits: (news: FindingNews) => boolean): VNode[] =>
    nights.flatMap(({ night, findings }) =>
      findings.filter(fits).map((news) => <FindingCard news={news} {...common(night)} />),
    );
  const runCards = (fits: (news: RunNews) => boolean): VNode[] =>
    nights.flatMap(({ night, runs }) => runs.filter(fits).map((news) => <RunsCard news={news} {...common(night)} />));
  const part = (id: string, title: string, cards: VNode[]): VNode | false =>
    cards.length > 0 && (
      <Section id={id} title={title}>
        <div class="cards">{cards}</div>
      </Section>
    );
  const fresh = [
    ...findingCards((news) => isFresh(news) && !isExpected(news)),
    ...runCards(({ isNew }) => isNew),
    ...findingCards((news) => isFresh(news) && isExpected(news)),
  ];
  const lasting = [...findingCards(({ change }) => change === 'still'), ...runCards(({ isNew }) => !isNew)];
  const known = findingCards(({ change }) => change === 'expected');
  return (
    <>
      {part('new', 'New since the night before', fresh)}
      {part(
        'fixed',
        'Fixed, or not seen again',
        findingCards(({ change }) => change === 'gone'),
      )}
      {part('lasting', 'Unresolved, from earlier nights', lasting)}
      {known.length > 0 && (
        <details id="known">
          <summary>
            <h2>
              {plural(known.length, 'finding')} that {known.length === 1 ? 'is' : 'are'} known and expected
            </h2>
          </summary>
          <div class="cards">{known}</div>
        </details>
      )}
    </>
  );
}

/** Such as `2 new, 1 no longer seen, 3 unresolved.` It counts the cards of `News`. */
export function summaryOf(nights: NightNews[]): string {
  const [findings, runs] = [nights.flatMap((each) => each.findings), nights.flatMap((each) => each.runs)];
  const fresh = findings.filter(isFresh).length + runs.filter(({ isNew }) => isNew).length;
  const fixed = findings.filter(({ change }) => change === 'gone').length;
  const lasting =
    findings.filter(({ change }) => change === 'still').length + runs.filter(({ isNew }) => !isNew).length;
  const parts = [
    fresh > 0 ? `${count(fresh)} new` : 'Nothing is new',
    fixed > 0 && `${count(fixed)} no longer seen`,
    lasting > 0 && `${count(lasting)} unresolved`,
  ];
  return `${parts.filter(Boolean).join(', ')}.`;
}
