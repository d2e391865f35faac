// The search for the releases in which a bug came and went. It knows nothing of the bug but what the trials say.
import type { Trial, TrialOutcome } from './trial.js';

export interface ReleaseOutcome {
  release: string;
  outcome: TrialOutcome;
  /** Left out where the outcome is inferred from the nearest releases on both sides. */
  trial?: Trial;
}

export interface Change {
  kind: 'came' | 'went';
  /** More than one if some could not be judged: it is one of these. */
  releases: string[];
}

/** A line of releases, such as all of 3.4, with the outcome on each. */
export interface Line {
  /** Such as `3.4`. */
  name: string;
  findings: ReleaseOutcome[];
  changes: Change[];
}

type Trials = ReadonlyMap<string, Trial>;

const isDecisive = (outcome?: TrialOutcome): boolean => outcome === 'reproduced' || outcome === 'not reproduced';

/** Each two releases with a decisive trial and none such between them, and the releases that lie between. */
function gapsOf(releases: readonly string[], trials: Trials) {
  const decided = releases.filter((release) => isDecisive(trials.get(release)?.outcome));
  return decided.slice(1).map((upper, at) => {
    const lower = decided[at] as string;
    const [before, after] = [lower, upper].map((release) => (trials.get(release) as Trial).outcome);
    return { upper, before, after, between: releases.slice(releases.indexOf(lower) + 1, releases.indexOf(upper)) };
  });
}

/** Both ends first, and then the middle of a stretch whose ends differ. */
function nextRelease(releases: readonly string[], trials: Trials): string | undefined {
  const isUntried = (release: string): boolean => !trials.has(release);
  const middleOf = (some: readonly string[]): string | undefined => some[(some.length - 1) >> 1];
  const usable = releases.filter((release) => isUntried(release) || isDecisive(trials.get(release)?.outcome));
  const end = [...usable.slice(-1), ...usable.slice(0, 1)].find(isUntried);
  if (end) return end;
  // A bug can live in one release alone, so a line is not called free of it until each release has been tried.
  if (!releases.some((release) => trials.get(release)?.outcome === 'reproduced')) {
    return middleOf(releases.filter(isUntried));
  }
  return gapsOf(releases, trials)
    .filter(({ before, after }) => before !== after)
    .map(({ between }) => middleOf(between.filter(isUntried)))
    .find((release) => release !== undefined);
}

function changesAlong(releases: readonly string[], trials: Trials): Change[] {
  return gapsOf(releases, trials)
    .filter(({ before, after }) => before !== after)
    .map(({ after, between, upper }) => ({
      kind: after === 'reproduced' ? 'came' : 'went',
      releases: [...between, upper],
    }));
}

function findingsAlong(releases: readonly string[], trials: Trials): ReleaseOutcome[] {
  const agreed = gapsOf(releases, trials).filter(({ before, after }) => before === after);
  return releases.map((release) => {
    const trial = trials.get(release);
    const inferred = agreed.find(({ between }) => between.includes(release))?.after;
    return { release, outcome: trial?.outcome ?? inferred ?? 'inconclusive', trial };
  });
}

/**
 * Searches each line of releases on its own, since fixes are backported; the newest line first. `releases` are in
 * order. After an abort, the lines that were not searched are inconclusive.
 */
export async function bisect(
  releases: readonly string[],
  tryRelease: (release: string) => Promise<Trial>,
  signal?: AbortSignal,
  /** How many of a version's numbers name its line. */
  lineNumbers = 2,
): Promise<Line[]> {
  const lineOf = (release: string): string => release.split('.', lineNumbers).join('.');
  const names = [...new Set(releases.map(lineOf))];
  const membersOf = (name: string): string[] => releases.filter((release) => lineOf(release) === name);
  const trials = new Map<string, Trial>();
  for (const members of names.toReversed().map(membersOf)) {
    for (let next = nextRelease(members, trials); next && !signal?.aborted; next = nextRelease(members, trials)) {
      trials.set(next, await tryRelease(next));
    }
  }
  return names.map((name, at) => {
    const members = membersOf(name);
    // A line branches off before the fixes and mistakes of the line before it, so the oldest releases are compared.
    const trunk = names.slice(Math.max(0, at - 1), at + 1).flatMap((line) => membersOf(line).slice(0, 1));
    const changes = [...changesAlong(trunk, trials), ...changesAlong(members, trials)];
    return { name, findings: findingsAlong(members, trials), changes };
  });
}
