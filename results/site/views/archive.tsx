// All that a campaign has ever seen. It grows with the nights, and so stays off the front page.
import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { count } from '../../../history/format.js';
import { NIGHT_LOOKS, type Night, nameOf, tallyOf, verdictOfAllAttempts } from '../../campaigns/night.js';
import { renderDocument } from '../../html/document.js';
import { Badge, Section, Table } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import type { CampaignHistory } from '../news.js';
import type { Sighting, SightingGroup } from '../sightings.js';
import { Account } from './finding.js';
import { summaryOf } from './news.js';
import { WayBack } from './way-back.js';

function Group({ group, lastNight, links }: { group: SightingGroup; lastNight: Night; links: Links }): VNode {
  const { id, last, byTarget } = group;
  const seen = ({ night, entry }: Sighting): VNode => <a href={links.entry(night, entry)}>{night.date}</a>;
  const isFailing = byTarget.flat().some(({ night, expected }) => night === lastNight && !expected);
  return (
    <article id={id} class={`card ${isFailing ? 'bad' : last.expected ? 'known' : 'plain'}`}>
      <h3>
        <code>{distinct(byTarget.flat().map(({ type }) => type)).join(', ')}</code>
      </h3>
      <Account sighting={last} isOld={group.first.night !== lastNight} />
      <Table head={['Target', 'First seen', 'Last seen', 'Runs', 'Under']}>
        {byTarget.map((sightings) => (
          <tr>
            <th scope="row" class="wide">
              {sightings[0].entry.target}
            </th>
            <td class="whole" data-label="First seen">
              {seen(sightings[0])}
            </td>
            <td class="whole" data-label="Last seen">
              {seen(sightings.at(-1) as Sighting)}
            </td>
            <td class="number" data-label="Runs">
              {count(
                distinct(sightings.map(({ night, entry }) => `${night.date} ${entry.digest} ${entry.run}`)).length,
              )}
            </td>
            <td data-label="Under">{distinct(sightings.map(({ entry }) => entry.topic)).join(', ')}</td>
          </tr>
        ))}
      </Table>
    </article>
  );
}

export function renderArchivePage({ name, news, groups }: CampaignHistory, links: Links): string {
  const title = `${nameOf(name)}: all nights and findings`;
  const body = (
    <>
      <header>
        <WayBack campaign={name} links={links} isArchive>
          <a href="#nights">The list of nights</a>
        </WayBack>
        <h1>{title}</h1>
      </header>
      <Section id="findings" title="Findings">
        <p class="aside">
          {groups.length === 0
            ? 'No night has had a finding.'
            : 'Findings are grouped by their known bug, or else by their type and the reason that a server gave. Each is quoted as it was last seen.'}
        </p>
        <div class="cards">
          {groups.map((group) => (
            <Group group={group} lastNight={news[0].night} links={links} />
          ))}
        </div>
      </Section>
      <Section id="nights" title="Nights">
        <Table head={['Night', 'Verdict', 'News', 'Runs']}>
          {news.map((each) => (
            <tr>
              <td class="whole">
                <a href={links.night(each.night)}>{each.night.date}</a>
              </td>
              <td class="whole">
                <Badge look={NIGHT_LOOKS[verdictOfAllAttempts(each.night)]} />
              </td>
              <td class="wide">{summaryOf([each])}</td>
              <td class="wide">{tallyOf(each.night)}</td>
            </tr>
          ))}
        </Table>
      </Section>
    </>
  );
  return renderDocument(title, body, { feed: links.feed });
}
