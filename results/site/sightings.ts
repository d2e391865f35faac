// Groups like findings over all the nights of a campaign.

import { groupBy } from '../../history/collections.js';
import type { Entry, Night } from '../campaigns/night.js';
import type { Traits } from '../signature.js';
import { signatureOf } from '../signature.js';

export interface Sighting extends Traits {
  night: Night;
  /** With the run that showed the finding. */
  entry: Entry;
  message: string;
  expected: boolean;
}

type Sightings = [Sighting, ...Sighting[]];

export interface LikeFindings {
  first: Sighting;
  last: Sighting;
  /** Each list is oldest first. A finding that spreads to another target has a first sighting there too. */
  byTarget: Sightings[];
}

/** The unexpected come first, and of those the newest. `nights` are newest first. */
export function groupSightings(nights: Night[]): LikeFindings[] {
  const sightings = nights
    .toReversed()
    .flatMap((night) =>
      [...night.superseded, ...night.entries].flatMap((entry) =>
        entry.findings.map(({ run, ...finding }): Sighting => ({ night, entry: { ...entry, run }, ...finding })),
      ),
    );
  const groups = groupBy(sightings, (sighting) => `${signatureOf(sighting)} ${sighting.expected}`);
  return [...groups.values()]
    .map((alike) => ({
      first: alike[0],
      last: alike.at(-1) as Sighting,
      byTarget: [...groupBy(alike, ({ entry }) => entry.target).values()],
    }))
    .sort(
      (a, b) =>
        Number(a.first.expected) - Number(b.first.expected) || b.first.night.date.localeCompare(a.first.night.date),
    );
}
