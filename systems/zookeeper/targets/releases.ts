import { InputError } from '../../../history/input-error.js';
import type { Capability } from '../../../history/notes.js';

const LAST_PATCH = { '3.3': 6, '3.4': 14, '3.5': 10, '3.6': 4, '3.7': 2, '3.8': 7, '3.9': 7 };

/** The releases that we know, in the order of their version numbers. Newer ones can be asked for too. */
export const KNOWN_RELEASES: readonly string[] = Object.entries(LAST_PATCH).flatMap(([line, last]) =>
  Array.from({ length: last + 1 }, (_, patch) => `${line}.${patch}`),
);

export const NEWEST_RELEASE = KNOWN_RELEASES.at(-1) as string;

/** The lines that may still get releases begin here. */
export const OLDEST_LIVING = '3.8.0';

/** Orders versions by their three numbers, whatever follows them. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((version) => version.split(/\D/, 3).map(Number));
  return left.map((number, index) => number - (right[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/** Whether `from <= version < until`. */
export function within(version: string, from: string, until?: string): boolean {
  return compareVersions(version, from) >= 0 && (until === undefined || compareVersions(version, until) < 0);
}

/** The version under which a release was published. */
export function publishedVersion(release: string): string {
  if (within(release, '3.5.0', '3.5.3')) return `${release}-alpha`;
  return within(release, '3.5.3', '3.5.5') ? `${release}-beta` : release;
}

/** The release that a user means. */
export function parseRelease(text: string): string {
  const release = /^v?((?:0|[1-9]\d{0,2})(?:\.(?:0|[1-9]\d{0,2})){2})(?:-alpha|-beta)?$/.exec(text.trim())?.[1];
  if (release && (KNOWN_RELEASES.includes(release) || within(release, OLDEST_LIVING))) return release;
  const line = /\d+\.\d+/.exec(text)?.[0];
  const example = KNOWN_RELEASES.findLast((known) => known.startsWith(`${line}.`)) ?? NEWEST_RELEASE;
  throw new InputError(
    `${JSON.stringify(text)} is not a release of ZooKeeper from ${KNOWN_RELEASES[0]} on.`,
    `Give a whole version, such as ${example}; \`zooquake list releases\` shows them all.`,
  );
}

export function capabilitiesOf(version: string): Capability[] {
  const holds: Partial<Record<Capability, boolean>> = {
    multi: within(version, '3.4.0'),
    'multi-read': within(version, '3.6.0'),
    'read-zxid': within(version, '3.3.5', '3.4.0') || within(version, '3.4.4'),
    'persistent-watches': within(version, '3.6.0'),
    'watch-modes': within(version, '3.9.0'),
    create2: within(version, '3.5.0'),
    'remove-watches': within(version, '3.5.0'),
    'tree-queries': within(version, '3.6.0'),
    'container-nodes': within(version, '3.5.1'),
    'ttl-nodes': within(version, '3.5.3'),
    'sequence-counts-creates': within(version, '3.4.0'),
    'zab-packets': true,
    'epoch-handshake': within(version, '3.4.0'),
    'bind-retry': within(version, '3.5.6'),
    observers: true,
    membership: true,
    reconfig: within(version, '3.5.0'),
  };
  return (Object.keys(holds) as Capability[]).filter((capability) => holds[capability]);
}

/** What we test only where we start the release ourselves: it takes our settings, or writes outside the run's subtree. */
export function capabilitiesAsOursOf(version: string): Capability[] {
  const since = { 'local-sessions': '3.6.0', 'hard-quotas': '3.7.0', 'usual-contract': '3.7.0' } as const;
  return (Object.keys(since) as (keyof typeof since)[]).filter((capability) => within(version, since[capability]));
}
