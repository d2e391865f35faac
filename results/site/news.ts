// What each night of a campaign changed.

import { groupBy } from '../../history/collections.js';
import { type Entry, type Night, needsAttention, type Status, worstFirst } from '../campaigns/night.js';
import type { Sighting, SightingGroup, Sightings } from './sightings.js';

/**
 * `first`: no earlier night had it. `spread`: earlier nights had it, on other targets. `back`: it had gone.
 * `gone`: the runs that showed it ran again, and did not. `still` and `expected` are no news.
 */
export type Change = 'first' | 'spread' | 'back' | 'gone' | 'still' | 'expected';

export interface FindingNews {
  change: Change;
  group: SightingGroup;
  /** One on each target: of this night or, for what has gone, the last. */
  sightings: Sightings;
}

/** Runs that need attention, and have no finding to show for it. */
export interface RunNews {
  status: Status;
  /** They did not have this status on the night before. */
  isNew: boolean;
  entries: [Entry, ...Entry[]];
}

export interface NightNews {
  night: Night;
  findings: FindingNews[];
  runs: RunNews[];
}

const CONCLUSIVE: Status[] = ['passed', 'expected', 'finding', 'unexpected-pass'];

export const isFresh = ({ change }: FindingNews): boolean => ['first', 'spread', 'back'].includes(change);
export const isExpected = ({ sightings }: FindingNews): boolean => sightings.every(({ expected }) => expected);

interface IndexedNight {
  night: Night;
  byName: Map<string, Entry>;
}

/** Whether this night's run of the same job did without the finding, where it could have shown it. */
function isClearedBy(entry: Entry, { type, expected }: Sighting): boolean {
  // One that is expected to show only sometimes has not been fixed by a pass.
  if (expected) return entry.status === 'unexpected-pass';
  return CONCLUSIVE.includes(entry.status) && !entry.findings.some((finding) => finding.type === type);
}

/** Follows one finding on one target. `nights` are oldest first. */
function* changesOf(group: SightingGroup, sightings: Sightings, nights: IndexedNight[]) {
  const byNight = groupBy(sightings, ({ night }) => night);
  /** By job, the last sighting, until that job has run without it. */
  const open = new Map<string, Sighting>();
  for (const [age, { night, byName }] of nights.entries()) {
    const wasOpen = open.size > 0;
    let cleared: Sighting | undefined;
    for (const [name, sighting] of open) {
      const entry = byName.get(name);
      if (entry && !isClearedBy(entry, sighting)) continue;
      open.delete(name);
      if (entry) cleared = sighting;
    }
    const seen = byNight.get(night);
    if (!seen) {
      if (cleared && open.size === 0) yield { night, change: 'gone' as Change, sighting: cleared };
      continue;
    }
    for (const sighting of seen) open.set(sighting.entry.name, sighting);
    const sighting = seen.find(({ expected }) => !expected) ?? seen[0];
    const debut: Change = night === group.first.night ? 'first' : 'spread';
    // A campaign's first night shows all that it expects for the first time, and that is no news.
    const isDebut = night === sightings[0].night && !(sighting.expected && age === 0);
    const change: Change = isDebut ? debut : sighting.expected ? 'expected' : wasOpen ? 'still' : 'back';
    yield { night, change, sighting };
  }
}

function runNewsOf(night: Night, before: IndexedNight | undefined): RunNews[] {
  const troubled = worstFirst(night.entries).filter((entry) => needsAttention(entry) && entry.status !== 'finding');
  const isNew = ({ name, status }: Entry): boolean => before?.byName.get(name)?.status !== status;
  return [...groupBy(troubled, (entry) => `${entry.status} ${isNew(entry)}`).values()].map((entries) => ({
    status: entries[0].status,
    isNew: isNew(entries[0]),
    entries,
  }));
}

/** Newest first, as `nights` are. */
export function newsOf(nights: Night[], groups: SightingGroup[]): NightNews[] {
  const indexed = nights.map((night) => ({ night, byName: new Map(night.entries.map((each) => [each.name, each])) }));
  const oldestFirst = indexed.toReversed();
  const changes = groups.flatMap((group) =>
    group.byTarget.flatMap((sightings) =>
      [...changesOf(group, sightings, oldestFirst)].map((each) => ({ ...each, group })),
    ),
  );
  const byNight = groupBy(changes, ({ night }) => night);
  return nights.map((night, age) => {
    const alike = groupBy(byNight.get(night) ?? [], ({ group, change }) => `${group.id} ${change}`);
    const findings = [...alike.values()].map(
      (some): FindingNews => ({
        change: some[0].change,
        group: some[0].group,
        sightings: some.map(({ sighting }) => sighting) as Sightings,
      }),
    );
    const unexpectedFirst = findings.sort((a, b) => Number(isExpected(a)) - Number(isExpected(b)));
    return { night, findings: unexpectedFirst, runs: runNewsOf(night, indexed[age + 1]) };
  });
}

const CHANGE_WORDS: Record<Change, string> = {
  first: 'first seen',
  spread: 'new on this target',
  back: 'back again',
  gone: 'no longer seen',
  still: 'seen again',
  expected: 'expected',
};

export const describeChange = ({ change }: FindingNews): string => CHANGE_WORDS[change];
export const targetsOf = ({ sightings }: FindingNews): string => sightings.map(({ entry }) => entry.target).join(', ');

/** A campaign, with its nights' news newest first. */
export interface CampaignHistory {
  name: string | undefined;
  news: [NightNews, ...NightNews[]];
  groups: SightingGroup[];
}
