// A campaign's front page.
import type { VNode } from 'preact';
import { plural } from '../../../history/format.js';
import {
  type Entry,
  NIGHT_LOOKS,
  type Night,
  nameOf,
  needsAttention,
  STATUSES,
  verdictOfNight,
  worstFirst,
} from '../../campaigns/night.js';
import { renderDocument } from '../../html/document.js';
import { Badge } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import type { LikeFindings } from '../sightings.js';
import { BugGrid, WorkloadGrid } from './grids.js';
import { NightHeader, pageTitle, RunName } from './night.js';
import { Reason, Sightings } from './sightings.js';
import { Trend } from './trend.js';

const MOST_CARDS = 6;
/** The tally says all that there is to say of these. */
const NEVER_RAN: Entry['status'][] = ['missing', 'unfinished', 'out-of-time'];

export interface CampaignHistory {
  /** Newest first. */
  nights: [Night, ...Night[]];
  sightings: LikeFindings[];
}

function Attention({ night, links }: { night: Night; links: Links }): VNode {
  const notable = worstFirst(night.entries).filter(
    (entry) => needsAttention(entry) && !NEVER_RAN.includes(entry.status),
  );
  const { length: superseded } = night.superseded;
  return (
    <>
      <div class="cards">
        {notable.slice(0, MOST_CARDS).map((entry) => (
          <article class={`card ${STATUSES[entry.status].tone}`}>
            <h2>
              <Badge look={STATUSES[entry.status]} /> <RunName entry={entry} links={links} />
            </h2>
            <p>{entry.remark}</p>
            {entry.status === 'finding' && <Reason finding={entry.findings[0]} />}
          </article>
        ))}
      </div>
      <p>
        {notable.length > MOST_CARDS && `And ${plural(notable.length - MOST_CARDS, 'more run')} to look at. `}
        {superseded > 0 && `${plural(superseded, 'run')} failed in an earlier attempt at this night. `}
        <a href={links.night(night)}>See every run of this night</a>
      </p>
    </>
  );
}

/** `latest` holds the last night of every campaign in the site. */
export function renderCampaignPage({ nights, sightings }: CampaignHistory, latest: Night[], links: Links): string {
  const [night] = nights;
  const others = latest.filter((other) => other !== night);
  const body = (
    <>
      <NightHeader night={night}>
        <nav class="aside">
          zooquake: ZooKeeper tested under faults.{others.length > 0 && ' Also here: '}
          {others.map((other) => (
            <>
              <a href={links.campaign(other.campaign)}>{nameOf(other.campaign)}</a>{' '}
              <Badge look={NIGHT_LOOKS[verdictOfNight(other)]} />{' '}
            </>
          ))}
        </nav>
      </NightHeader>
      <Attention night={night} links={links} />
      <WorkloadGrid night={night} links={links} />
      <BugGrid night={night} links={links} />
      <Trend nights={nights} links={links} />
      <Sightings groups={sightings} lastNight={night} links={links} />
    </>
  );
  return renderDocument(pageTitle(night), body);
}
