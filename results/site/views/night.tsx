import type { VNode } from 'preact';
import { count, duration } from '../../../history/format.js';
import {
  type Entry,
  NIGHT_LOOKS,
  type Night,
  nameOf,
  STATUSES,
  tallyOf,
  titleOf,
  verdictOfNight,
  worstFirst,
} from '../../campaigns/night.js';
import { renderDocument } from '../../html/document.js';
import { Badge, type Children, Section, Table } from '../../html/parts.js';
import type { Links } from '../addresses.js';

export function pageTitle(night: Night): string {
  return `${NIGHT_LOOKS[verdictOfNight(night)].word}: ${titleOf(night)}`;
}

/** The night's verdict, its tally and what is missing of it. `children` go above it. */
export function NightHeader({ night, children }: { night: Night } & Children): VNode {
  return (
    <header>
      {children}
      <h1>
        <Badge look={NIGHT_LOOKS[verdictOfNight(night)]} /> {titleOf(night)}
      </h1>
      <p class="lead">{tallyOf(night)}.</p>
      {night.missingShards.map((shard) => (
        <p>
          <Badge look={{ ...STATUSES.missing, word: `Shard ${shard} is missing` }} /> Its machine left no record, so
          nothing is known of its runs.
        </p>
      ))}
    </header>
  );
}

export function RunName({ entry, links }: { entry: Entry; links: Links }): VNode {
  const report = links.report(entry);
  return report ? <a href={report}>{entry.name}</a> : <span>{entry.name}</span>;
}

function Runs({ entries, links, anchored }: { entries: Entry[]; links: Links; anchored?: boolean }): VNode {
  return (
    <Table head={['Status', 'Run', 'Operations', 'Took', 'Shard']}>
      {entries.map((entry) => (
        <tr id={anchored ? entry.digest : undefined}>
          <td class="whole">
            <Badge look={STATUSES[entry.status]} />
          </td>
          <td>
            <RunName entry={entry} links={links} />
            {entry.remark && <div>{entry.remark}</div>}
            {entry.command && (
              <small>
                <code>{entry.command}</code>
              </small>
            )}
          </td>
          <td class="number">{entry.operations !== undefined && count(entry.operations)}</td>
          <td class="number">{entry.seconds > 0 && duration(entry.seconds * 1000)}</td>
          <td class="number">{entry.shard}</td>
        </tr>
      ))}
    </Table>
  );
}

export function renderNightPage(night: Night, links: Links): string {
  const body = (
    <>
      <NightHeader night={night}>
        <nav class="aside">
          <a href={links.campaign(night.campaign)}>← {nameOf(night.campaign)}: the last night, and trends</a>
        </nav>
      </NightHeader>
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
  return renderDocument(pageTitle(night), body);
}
