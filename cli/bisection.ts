import type { Verdict } from '../history/result.js';
import type { RunOptions } from '../runs/plan.js';
import type { LoadedScenario } from '../runs/scenarios.js';
import { nameOf, parseClient } from '../systems/zookeeper/libraries/libraries.js';
import { capabilitiesOf, NEWEST_RELEASE } from '../systems/zookeeper/targets/releases.js';
import { bisect, type Change, type Line, type ReleaseOutcome } from '../tools/catalog/bisect.js';
import type { Trial } from '../tools/catalog/trial.js';
import { throwIfAllRefused, verdictOfBisection } from '../tools/catalog/verdicts.js';
import { plain, printJson, printSummary, printTable } from './output.js';
import { holdTrial, reportOf, type TrialSetup, trialAsJson } from './trials.js';

/** The capabilities that a scenario needs and a release lacks. They are known without fetching the release. */
function lackedBy(release: string, { needs = [] }: LoadedScenario): string[] {
  const offered = capabilitiesOf(release);
  return capabilitiesOf(NEWEST_RELEASE).filter(
    (capability) => needs.includes(capability) && !offered.includes(capability),
  );
}

/** Neighbours with one outcome share a row, which links the last of them that was run. */
function rowsOf({ findings }: Line): string[][] {
  const stretches: ReleaseOutcome[][] = [];
  for (const finding of findings) {
    const last = stretches.at(-1);
    if (last?.[0]?.outcome === finding.outcome) last.push(finding);
    else stretches.push([finding]);
  }
  return stretches.map((stretch) => {
    const { release: first, outcome } = stretch[0] as ReleaseOutcome;
    const run = stretch.filter(({ trial }) => trial?.evidence);
    return [
      stretch.length === 1 ? first : `${first} to ${stretch.at(-1)?.release}`,
      outcome,
      `${run.length} of ${stretch.length}`,
      reportOf(run.at(-1)?.trial) ?? '-',
    ];
  });
}

function describeChanges(changes: Change[], kind: Change['kind']): string[] {
  const places = changes.filter((change) => change.kind === kind).map(({ releases }) => releases.join(' or '));
  return places.length > 0 ? [`${kind === 'came' ? 'appeared' : 'went away'} in ${places.join(', ')}`] : [];
}

function print(id: string, lines: Line[], json: boolean | undefined): void {
  const findings = lines.flatMap((line) => line.findings);
  const changes = lines.flatMap((line) => line.changes);
  if (json) {
    for (const { release: name, outcome, trial } of findings) {
      const change = changes.find(({ releases }) => releases.includes(name));
      printJson({
        name,
        outcome,
        inferred: !trial && outcome !== 'inconclusive',
        change,
        ...(trial && trialAsJson(trial)),
      });
    }
  } else {
    printTable([['RELEASES', 'OUTCOME', 'RELEASES RUN', 'EVIDENCE'], ...lines.flatMap(rowsOf)]);
    console.log();
    for (const { release, outcome, trial } of findings) {
      if (trial?.remark && outcome !== 'not applicable') console.log(plain(`${release}: ${trial.remark}`));
    }
  }
  const unfixed = lines.flatMap(({ findings }) => findings.slice(-1)).filter(({ outcome }) => outcome === 'reproduced');
  const summary = [
    ...describeChanges(changes, 'came'),
    ...describeChanges(changes, 'went'),
    ...(unfixed.length > 0 ? [`is still in ${unfixed.map(({ release }) => release).join(', ')}`] : []),
  ];
  const hasShown = findings.some(({ outcome }) => outcome === 'reproduced');
  const otherwise = hasShown ? 'showed, but no release was found in which it came or went' : 'showed on no release';
  printSummary(`${plain(id)} ${summary.join('; ') || otherwise}.`, json);
}

/** Searches these releases for a scenario's bug, and prints where it came and went. */
export async function runBisection(
  scenario: LoadedScenario,
  releases: readonly string[],
  options: RunOptions,
  { json, ...setup }: Omit<TrialSetup, 'name'> & { json: boolean | undefined },
): Promise<Verdict> {
  const trials: Trial[] = [];
  const library = scenario.affected.client ? parseClient(scenario.affected.client).library : undefined;

  const tryRelease = async (version: string): Promise<Trial> => {
    const lacking = (library ? [] : lackedBy(version, scenario)).join(' and ');
    if (lacking) return { outcome: 'not applicable', runs: [], remark: `ZooKeeper ${version} lacks ${lacking}.` };
    const name = `${scenario.id} on ${version}`;
    const subject = library
      ? { client: nameOf({ library, version }) }
      : { target: { kind: 'release', version } as const };
    const trial = await holdTrial(scenario, { ...options, ...subject }, { ...setup, name });
    // A refusal in the same words for two releases is not about the release, and would only come again.
    if (trials.some(({ refusal }) => refusal && refusal.message === trial.refusal?.message))
      throwIfAllRefused([trial, ...trials]);
    trials.push(trial);
    return trial;
  };
  const lines = await bisect(releases, tryRelease, options.signal, library?.lineNumbers);
  throwIfAllRefused(trials);
  print(scenario.id, lines, json);
  return options.signal?.aborted ? 'unknown' : verdictOfBisection(lines);
}
