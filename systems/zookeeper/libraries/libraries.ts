// The client libraries that can be the subject of a run. Every command loads this, so it imports little.

import { InputError } from '../../../history/input-error.js';
import { lookUp } from '../../../history/lookup.js';
import type { Capability } from '../../../history/notes.js';
import { compareVersions, KNOWN_RELEASES, within } from '../targets/releases.js';

export interface Library {
  name: 'curator' | 'kazoo' | 'zookeeper';
  /** Whether it has an election, a mutex and a read-write lock. All have a cache or watches. */
  hasLocks: boolean;
  /** How many of a version's numbers name a line, which gets fixes of its own. */
  lineNumbers: 1 | 2;
  /** What the ensemble must be capable of. */
  needs: Capability[];
  /** Those that we know, from the oldest that our program runs on. Newer ones can be asked for too. */
  versions: readonly string[];
}

export interface LibraryRelease {
  library: Library;
  version: string;
}

export const LIBRARIES: Library[] = [
  {
    name: 'curator',
    hasLocks: true,
    lineNumbers: 1,
    needs: ['multi', 'persistent-watches'],
    versions: '5.0.0 5.1.0 5.2.0 5.2.1 5.3.0 5.4.0 5.5.0 5.6.0 5.7.0 5.7.1 5.8.0 5.9.0'.split(' '),
  },
  {
    name: 'kazoo',
    hasLocks: true,
    lineNumbers: 1,
    needs: ['multi'],
    versions: '2.5.0 2.6.0 2.6.1 2.7.0 2.8.0 2.9.0 2.10.0 2.11.0'.split(' '),
  },
  {
    name: 'zookeeper',
    hasLocks: false,
    lineNumbers: 2,
    needs: ['multi'],
    versions: KNOWN_RELEASES.filter((release) => within(release, '3.4.0')),
  },
];

export const nameOf = ({ library, version }: LibraryRelease): string => `${library.name}@${version}`;

/** Reads `NAME@VERSION`. */
export function parseClient(text: string): LibraryRelease {
  const [name = '', ...rest] = `${text}`.split('@');
  const library = lookUp('client library', name, LIBRARIES, (each) => each.name);
  const [oldest = '', newest] = [library.versions[0], library.versions.at(-1)];
  const version = /^v?(\d{1,3}\.\d{1,3}\.\d{1,3})$/.exec(rest.join('@').trim())?.[1];
  if (version && compareVersions(version, oldest) >= 0) return { library, version };
  throw new InputError(
    `${JSON.stringify(text)} names no version of ${library.name} from ${oldest} on.`,
    `Give a whole version, such as ${library.name}@${newest}; \`zooquake list clients\` shows the known ones.`,
  );
}
