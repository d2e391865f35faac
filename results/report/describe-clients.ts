// What a user's program, or a contender on a client library, did and believed, in words.

import type { NoteEvent } from '../../history/event.js';
import { duration, plural } from '../../history/format.js';
import type { Notes } from '../../history/notes.js';
import type { Claim } from '../../systems/zookeeper/history/library-notes.js';

export function describeClaims(claims: Claim[]): string {
  return claims
    .map(({ path, kind }) => (kind === 'leader' ? `the lead of ${path}` : `the ${kind} lock ${path}`))
    .join(' and ');
}

function describeBelief({ session, holds, wants, cache }: Notes['contender']): string {
  const waiting = wants.filter((want) => !holds.some(({ path, kind }) => path === want.path && kind === want.kind));
  return [
    `believes that it holds ${describeClaims(holds) || 'nothing'}`,
    waiting.length > 0 && `waits for ${describeClaims(waiting)}`,
    cache && `caches ${plural(cache.size, 'znode')}`,
    session ? `is connected on session ${session}` : 'is not connected',
  ]
    .filter(Boolean)
    .join('; ');
}

function describeSession(note: Notes['program-session']): string {
  const session = `session ${note.session}`;
  switch (note.state) {
    case 'connected':
      return `connects to node ${note.node} on ${session}, timeout ${duration(note.timeoutMs)}`;
    case 'disconnected':
      return `loses the connection of ${session}`;
    case 'closed':
      return `closes ${session}`;
    case 'made-ephemeral':
      return `makes the first ephemeral znode of ${session} under ${note.parent}`;
    case 'found-no-parent':
      return `lists ${note.parent} on ${session}, and is told NoNode`;
    case 'worked':
      return `has a request succeed on ${session}`;
    case 'lost':
      return `loses ${session}${note.owned.length > 0 ? `, and with it ${note.owned.join(', ')}` : ''}`;
  }
}

/** Undefined for a note that is not of a program. */
export function describeProgramNote({ f, value }: NoteEvent): string | undefined {
  switch (f) {
    case 'program':
      return 'exit' in value ? `ends with ${value.exit}` : `is ${value.state}`;
    case 'program-session':
      return describeSession(value);
    case 'contender':
      return describeBelief(value);
    case 'downgrade':
      return `gets the read lock of ${value.path}, whose write lock it holds`;
    case 'fenced-write':
      return `writes version ${value.version} under ${value.path}, with the token ${value.token}`;
    case 'contest':
      return value.stage === 'settle'
        ? 'from now on, each lock is released at once'
        : 'the copies leave their elections';
    case 'cached-tree':
      return `reads the ${plural(value.size, 'znode')} that the caches should hold`;
    case 'lock-znodes':
      return `reads the znodes of the locks: ${value.znodes.map(({ path, owner }) => `${path} of ${owner}`).join(', ') || 'none'}`;
    default:
      return undefined;
  }
}
