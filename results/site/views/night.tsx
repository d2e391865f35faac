import type { VNode } from 'preact';
import { count, duration } from '../../../history/format.js';
import {
  type Entry,
  NIGHT_LOOKS,
  type Night,
  STATUSES,
  standingsOf,
  tallyOf,
  titleOf,
  verdictOfAllAttempts,
  worstFirst,
} from '../../campaigns/night.js';
import { renderDocument } from '../../html/document.js';
import { Badge, Command, Section, Table } from '../../html/parts.js';
import { StandingLine } from '../../html/standing.js';
import type { Links } from '../addresses.js';
import type { NightNews } from '../news.js';
import { Grids } from './grids.js';
import { News, summaryOf } from './news.js';
import { type Neighbours, WayBack } from './way-back.js';

export function MissingShards({ night }: { night: Night }): VNode {
  return (
    <>
      {night.missingShards.map((shard) => (
        <p>
          <Badge look={{ ...STATUSES.missing, word: `Shard ${shard} is missing` }} /> Its machine left no record, so
          nothing is known of its runs.
        </p>
      ))}
    </>
  );
}

function Runs({ entries, links, anchored }: { entries: Entry[]; links: Links; anchored?: boolean }): VNode {
  return (
    <Table head={['Status', 'Run', 'Operations', 'Took', 'Shard']}>
      {entries.map((entry) => (
        <tr id={anchored ? entry.digest : undefined}>
          <td class="whole">
            <Badge look={STATUSES[entry.status]} />
          </td>
          <td class="wide">
            {links.report(entry) ? <a href={links.report(entry)}>{entry.name}</a> : entry.name}
            {entry.remark && <div>{entry.remark}</div>}
            {standingsOf(entry).map((standing) => (
              <StandingLine standing={standing} isOld />
            ))}
            {entry.command && (
              <small>
                <Command command={entry.command} />
              </small>
            )}
          </td>
          <td class="number" data-label="Operations">
            {entry.operations !== undefined && count(entry.operations)}
          </td>
          <td class="number" data-label="Took">
            {entry.seconds > 0 && duration(entry.seconds * 1000)}
          </td>
          <td class="number" data-label="Shard">
            {entry.shard}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function renderNightPage(news: NightNews, neighbours: Neighbours, links: Links): string {
  const { night } = news;
  const look = NIGHT_LOOKS[verdictOfAllAttempts(news.night)];
  const body = (
    <>
      <header>
        <WayBack campaign={night.campaign} links={links} {...neighbours} />
        <h1>
          <Badge look={look} /> {titleOf(night)}
        </h1>
        <p class="lead">{summaryOf([news])}</p>
        <p>
          <a href="#runs">{tallyOf(night)}</a>
        </p>
        <MissingShards night={night} />
      </header>
      <News nights={[news]} links={links} />
      <Grids night={night} links={links} />
      {night.superseded.length > 0 && (
        <Section id="superseded" title="Failed in an earlier attempt at this night">
          <Runs entries={night.superseded} links={links} />
        </Section>
      )}
      <Section id="runs" title="Every run">
        <Runs entries={worstFirst(night.entries)} links={links} anchored />
      </Section>
    </>
  );
  return renderDocument(`${look.word}: ${titleOf(night)}`, body, { feed: links.feed });
}
