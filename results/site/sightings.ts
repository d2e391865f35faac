// Gives each finding of a campaign one identity, through nights, targets and changes of what is expected.

import { groupBy } from '../../history/collections.js';
import type { Entry, Night } from '../campaigns/night.js';
import { digestOf, type RecordedFinding } from '../campaigns/record.js';
import { signatureOf } from '../signature.js';

/** One finding, as one job showed it on one night. */
export interface Sighting extends Omit<RecordedFinding, 'run'> {
  night: Night;
  /** With the run that showed the finding. */
  entry: Entry;
  signature: string;
}

/** Oldest first. */
export type Sightings = [Sighting, ...Sighting[]];

/** The sightings, over all nights and targets, that are likely to be of one bug. */
export interface SightingGroup {
  /** Its anchor in pages. */
  id: string;
  first: Sighting;
  last: Sighting;
  /** A finding that spreads to another target has a first sighting there too. */
  byTarget: Sightings[];
}

const placeOf = ({ signature, entry }: Sighting): string => JSON.stringify([signature, entry.target, entry.topic]);

/**
 * A bug of the catalog is known by its id, whatever its symptom. A sighting that was never compared with the catalog
 * takes the identity of the first that was, with its signature in the same place. So does a scenario's earlier
 * sighting once the catalog has its bug. Elsewhere, news stays apart from a known bug that looks like it.
 */
function identitiesOf(sightings: Sighting[]): (sighting: Sighting) => string {
  const ownIdentityOf = ({ known, regressionOf, signature, entry }: Sighting): string => {
    if (known) return `known ${known}`;
    if (regressionOf) return `regression ${regressionOf}`;
    return entry.kind === 'scenario' ? `${signature} ${entry.topic}` : signature;
  };
  const compared = groupBy(
    sightings.filter(({ known, entry }) => (entry.kind === 'scenario' ? known : known !== undefined)),
    placeOf,
  );
  return (sighting) => {
    const [heir = sighting] = sighting.known || sighting.regressionOf ? [] : (compared.get(placeOf(sighting)) ?? []);
    const inherits =
      sighting.known === undefined || (sighting.entry.kind === 'scenario' && sighting.night.date < heir.night.date);
    return ownIdentityOf(inherits ? heir : sighting);
  };
}

/** Those that were seen last come first, and of those the unexpected. `nights` are newest first. */
export function groupSightings(nights: Night[]): SightingGroup[] {
  const sightings = nights.toReversed().flatMap((night) =>
    [...night.superseded, ...night.entries].flatMap((entry) =>
      entry.findings.map(
        ({ run, ...finding }): Sighting => ({
          ...finding,
          night,
          entry: { ...entry, run },
          signature: signatureOf(finding),
        }),
      ),
    ),
  );
  return [...groupBy(sightings, identitiesOf(sightings))]
    .map(([identity, alike]) => ({
      id: `finding-${digestOf(identity)}`,
      first: alike[0],
      last: alike.at(-1) as Sighting,
      byTarget: [...groupBy(alike, ({ entry }) => entry.target).values()],
    }))
    .sort(
      (a, b) => b.last.night.date.localeCompare(a.last.night.date) || Number(a.last.expected) - Number(b.last.expected),
    );
}
