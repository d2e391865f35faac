import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isTreeWrite } from '../../checkers/zookeeper/calls.js';
import { aboutAnyOf } from '../../checkers/zookeeper/consequences.js';
import { originsOf } from '../../checkers/zookeeper/origin/index.js';
import { describeOrigin } from '../../checkers/zookeeper/origin/sentences.js';
import type { Package } from '../../harness/package.js';
import type { History } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { NewPlan, Plan } from '../../history/plan.js';
import type { Anomaly } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';
import { logFileOf, nodeFolder } from '../../runtimes/node-folder.js';
import { scenarios } from '../../scenarios/index.js';
import { remedyFor, standingOf } from '../../scenarios/support/releases.js';
import { Trace } from '../../scenarios/support/trace.js';
import { compareZxids } from '../../systems/zookeeper/history/ids.js';
import { runsOnJvm } from '../../systems/zookeeper/targets/resolve.js';

/** What a loss or a divergence brings with it, in later replies about the same znodes. */
const CONSEQUENCES = /^(wrong-(reply|stat|sequence-number)|dirty-read|non-linearizable|acl-violation|\w+-watch-event)$/;

/** Tells news from the catalog's bugs, by their causes. It comes after the verdict, so that the checkers stay blind. */
export function knownBugsPackage(plan: NewPlan & Partial<Pick<Plan, 'subject'>>): Package {
  const logs = new Map<NodeId, string>();
  let folder: string | undefined;
  const logOf = (node: NodeId): string => {
    const file = folder && logFileOf(nodeFolder(join(folder, RUN_FILES.nodes), node));
    if (!logs.has(node)) logs.set(node, file && existsSync(file) ? readFileSync(file, 'utf8') : '');
    return logs.get(node) as string;
  };
  return {
    async read(given) {
      folder = given;
    },
    summarize({ anomalies, notes }, history) {
      // A server that is no release of ZooKeeper has none of its bugs, whatever its own look like.
      const upgrade = plan.drive.kind === 'test' ? plan.drive.upgrade : undefined;
      const releases = runsOnJvm(plan.target)
        ? [plan.subject?.version, upgrade?.version].flatMap((version) => version ?? [])
        : [];
      const trace = new Trace(history, anomalies, logOf);
      const name = (finding: Anomaly): Anomaly => {
        const origin = originsOf(history, finding, anomalies)
          .map((each) => describeOrigin(history, each, finding))
          .join(' ');
        return { ...finding, origin: origin || undefined, ...identify(finding, trace, releases) };
      };
      const named = withConsequences(anomalies.map(name), history);
      const namedNotes = notes.map(name);
      const ids = [...named, ...namedNotes].map(({ known, regressionOf }) => known ?? regressionOf);
      const bugs = scenarios
        .filter(({ id }) => ids.includes(id))
        .map((bug) => [
          bug.id,
          { title: bug.title, link: bug.link, remedy: remedyFor(bug, releases.at(-1) as string) },
        ]);
      return { anomalies: named, notes: namedNotes, bugs: bugs.length > 0 ? Object.fromEntries(bugs) : undefined };
    },
  };
}

/** A wrong name would hide a new bug, so a finding with several origins is known only if each of them is. */
function identify(finding: Anomaly, trace: Trace, releases: string[]): Pick<Anomaly, 'known' | 'regressionOf'> {
  const causes = trace.forEachOriginOf(finding).map((each) => {
    const fitting = releases.length > 0 ? scenarios.filter((bug) => bug.explains?.(finding, each)) : [];
    const first = (standing: string): string | undefined =>
      fitting.find((bug) => releases.some((release) => standingOf(bug, release) === standing))?.id;
    return { known: first('affected') ?? null, regressionOf: first('affected') ? undefined : first('fixed') };
  });
  return causes.find(({ known }) => known === null) ?? (causes[0] as (typeof causes)[number]);
}

/** A known loss or divergence also explains the wrong replies about its znodes that come after the write which it is about. */
function withConsequences(findings: Anomaly[], history: History): Anomaly[] {
  const causes = findings
    .filter(({ known, origin }) => known && origin)
    .map((cause) => {
      const zxids = originsOf(history, cause, findings).map(({ zxid }) => zxid);
      const since =
        history.calls.findLast(
          (call) => call.zxid && zxids.every((zxid) => compareZxids(call.zxid as Id, zxid) < 0) && isTreeWrite(call),
        )?.invoked ?? 0;
      return { cause, since, isAbout: aboutAnyOf([cause]) };
    });
  return findings.map((finding) => {
    if (finding.known || !CONSEQUENCES.test(finding.type) || !finding.paths?.length) return finding;
    const found = causes.find(({ since, isAbout }) => isAbout(finding) && Math.max(...finding.events) > since);
    return found ? { ...finding, known: found.cause.known, regressionOf: undefined } : finding;
  });
}
