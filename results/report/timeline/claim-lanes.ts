import { namesOf } from '../../../history/collections.js';
import type { NoteEvent } from '../../../history/event.js';
import { describeClaims } from '../describe-clients.js';
import type { Recording } from '../recording.js';
import type { Lane } from './data.js';
import { stretches } from './stretches.js';

/** The locks and leads that each contender on a client library believed it held. A pause does not end a belief. */
export function claimLanes(recording: Recording): Lane[] {
  const changes = recording.history.notes
    .filter((note) => note.f === 'contender' || note.f === 'program')
    .filter(({ f, value }) => f === 'contender' || (value.state !== 'paused' && value.state !== 'resumed'));
  const nameOf = ({ value }: NoteEvent<'contender' | 'program'>): string => `${recording.copyName(value.copy)} holds`;
  return namesOf(changes, nameOf).map((name) => ({
    name,
    bars: stretches(
      changes.filter((note) => nameOf(note) === name),
      recording.end,
      ({ f, value }) =>
        f === 'contender' && value.holds.length > 0
          ? { style: 'plain', label: describeClaims(value.holds) }
          : undefined,
    ),
  }));
}
