import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { count, plural } from '../../../history/format.js';
import type { Night } from '../../campaigns/night.js';
import { Badge, Section, Table } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import type { LikeFindings, Sighting } from '../sightings.js';

interface SightingsProps {
  lastNight: Night;
  links: Links;
}

export function Reason({ finding }: { finding?: Pick<Sighting, 'errorLine'> }): VNode | null {
  if (!finding?.errorLine) return null;
  return (
    <p>
      <span class="aside">The server's reason:</span> <code>{finding.errorLine}</code>
    </p>
  );
}

function Group({
  group: { first, last, byTarget },
  lastNight,
  links,
}: { group: LikeFindings } & SightingsProps): VNode {
  const seen = ({ night, entry }: Sighting): VNode => <a href={links.entry(night, entry)}>{night.date}</a>;
  const tone = first.expected ? 'known' : last.night === lastNight ? 'bad' : 'plain';
  return (
    <article class={`card ${tone}`}>
      <h3>
        <code>{first.type}</code>
      </h3>{' '}
      {first.night === lastNight && <Badge look={{ sign: '★', word: 'new on the last night', tone }} />}
      <p>
        <span class="aside">As first seen:</span> {first.message}
      </p>
      <Reason finding={first} />
      <Table head={['Target', 'First seen', 'Last seen', 'Runs', 'Under']}>
        {byTarget.map((sightings) => (
          <tr>
            <th scope="row">{sightings[0].entry.target}</th>
            <td class="whole">{seen(sightings[0])}</td>
            <td class="whole">{seen(sightings.at(-1) as Sighting)}</td>
            <td class="number">{count(sightings.length)}</td>
            <td>{distinct(sightings.map(({ entry }) => entry.topic)).join(', ')}</td>
          </tr>
        ))}
      </Table>
    </article>
  );
}

export function Sightings({ groups, ...props }: { groups: LikeFindings[] } & SightingsProps): VNode {
  const cardsOf = (some: LikeFindings[]): VNode => (
    <div class="cards">
      {some.map((group) => (
        <Group group={group} {...props} />
      ))}
    </div>
  );
  const unexpected = groups.filter(({ first }) => !first.expected);
  const expected = groups.filter(({ first }) => first.expected);
  return (
    <Section id="findings" title="Findings of all nights">
      {unexpected.length === 0 ? (
        <p>No night has had a finding that was not expected.</p>
      ) : (
        <p class="aside">Findings are grouped by their type, and by the reason that a server gave.</p>
      )}
      {cardsOf(unexpected)}
      {expected.length > 0 && (
        <details>
          <summary>{plural(expected.length, 'kind')} of finding that the campaign expects</summary>
          {cardsOf(expected)}
        </details>
      )}
    </Section>
  );
}
