import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isTreeWrite } from '../../checkers/zookeeper/calls.js';
import { aboutAnyOf } from '../../checkers/zookeeper/consequences.js';
import { type Origin, originsOf } from '../../checkers/zookeeper/origin/index.js';
import { describeOrigin } from '../../checkers/zookeeper/origin/sentences.js';
import type { Package } from '../../harness/package.js';
import { type History, notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import { withProofs } from '../../history/parts.js';
import type { NewPlan, Plan } from '../../history/plan.js';
import type { Anomaly } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';
import { logFileOf, nodeFolder } from '../../runtimes/node-folder.js';
import { scenariosOf } from '../../scenarios/clients/index.js';
import { scenarios } from '../../scenarios/index.js';
import { remedyFor, standingOf } from '../../scenarios/support/releases.js';
import type { Scenario } from '../../scenarios/support/scenario.js';
import { Trace } from '../../scenarios/support/trace.js';
import { compareZxids } from '../../systems/zookeeper/history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import { runsOnJvm } from '../../systems/zookeeper/targets/resolve.js';
import { stagingFor } from '../opensaf.js';
import { isOpenSaf } from '../target-options.js';

/** What a loss or a divergence brings with it, in later replies about the same znodes. */
const CONSEQUENCES = /^(wrong-(reply|stat|sequence-number)|dirty-read|non-linearizable|acl-violation|\w+-watch-event)$/;

/** What a replica shows that lacks a write, or the opening or close of a session. */
const LOSSES = /^(lost-write|(orphaned|lost)-ephemeral|expired-early|resumed-after-end)$/;

/** A bug of the catalog, with the releases of its server or library that took part in the run. */
interface Candidate {
  bug: Scenario;
  releases: string[];
}

function candidatesOf({ drive, target, subject, client }: NewPlan & Partial<Pick<Plan, 'subject'>>): Candidate[] {
  const upgrade = drive.kind === 'test' ? drive.upgrade?.version : drive.upgradeTo;
  const releases = [subject?.version, upgrade].flatMap((version) => version ?? []);
  // A server that is no release of ZooKeeper has none of its bugs, whatever its own look like.
  const ofServer = isOpenSaf(target)
    ? scenarios.filter(({ onOpenSaf }) => onOpenSaf).map((bug) => stagingFor(bug, target))
    : scenarios.filter(() => runsOnJvm(target));
  return [
    ...ofServer.map((bug) => ({ bug, releases })),
    ...(client ? scenariosOf(client).map((bug) => ({ bug, releases: [parseClient(client).version] })) : []),
  ];
}

/** Tells news from the catalog's bugs, by their causes. It comes after the verdict, so that the checkers stay blind. */
export function knownBugsPackage(plan: NewPlan & Partial<Pick<Plan, 'subject'>>): Package {
  return {
    summarize({ anomalies, notes }, part, folder) {
      // A finding of an earlier part was named while its trace was at hand.
      const isNamed = ({ known }: Anomaly): boolean => known !== undefined;
      const unnamed = [...anomalies, ...notes].filter((finding) => !isNamed(finding));
      // It may explain one of this part, for which its origin is worked out again.
      const causes = anomalies.filter((cause) => cause.known && cause.origin && unnamed.some(aboutAnyOf([cause])));
      const history = withProofs(part, [...unnamed, ...causes]);
      const candidates = candidatesOf(plan);
      const trace = new Trace(history, anomalies, logsIn(folder));
      const name = (finding: Anomaly, unexplained = new Set<string>()): Anomaly => {
        if (isNamed(finding)) return finding;
        const origins = originsOf(history, finding, anomalies);
        const origin = origins.map((each) => describeOrigin(history, each, finding)).join(' ') || undefined;
        // It would lose any name as a coincidence, and there may be thousands like it.
        if (isCoincidence({ ...finding, origin }, unexplained)) return { ...finding, origin, known: null };
        const { known, regressionOf } = identify(finding, trace, candidates);
        if (!known && !regressionOf) unexplained.add(kindOf(finding));
        return { ...finding, origin, known, regressionOf };
      };
      const unexplainedSoFar = new Set<string>();
      const identified = anomalies.map((finding) => name(finding, unexplainedSoFar));
      const named = withConsequences(withoutCoincidences(identified), history);
      const namedNotes = notes.map((note) => name(note));
      const ids = [...named, ...namedNotes].map(({ known, regressionOf }) => known ?? regressionOf);
      const bugs = candidates
        .filter(({ bug }) => ids.includes(bug.id))
        .map(({ bug, releases }) => [
          bug.id,
          { title: bug.title, link: bug.link, remedy: remedyFor(bug, releases.at(-1) as string) },
        ]);
      return { anomalies: named, notes: namedNotes, bugs: bugs.length > 0 ? Object.fromEntries(bugs) : undefined };
    },
  };
}

function logsIn(folder: string | undefined): (node: NodeId) => string {
  const logs = new Map<NodeId, string>();
  return (node) => {
    const file = folder && logFileOf(nodeFolder(join(folder, RUN_FILES.nodes), node));
    if (!logs.has(node)) logs.set(node, file && existsSync(file) ? readFileSync(file, 'utf8') : '');
    return logs.get(node) as string;
  };
}

/** A wrong name would hide a new bug, so a finding with several origins is known only if each of them is. */
function identify(finding: Anomaly, trace: Trace, candidates: Candidate[]): Pick<Anomaly, 'known' | 'regressionOf'> {
  const causes = trace.forEachOriginOf(finding).map((each) => {
    const fitting = candidates.filter(({ bug }) => bug.explains?.(finding, each));
    const first = (standing: string): string | undefined =>
      fitting.find(({ bug, releases }) => releases.some((release) => standingOf(bug, release) === standing))?.bug.id;
    return { known: first('affected') ?? null, regressionOf: first('affected') ? undefined : first('fixed') };
  });
  return causes.find(({ known }) => known === null) ?? (causes[0] as (typeof causes)[number]);
}

const kindOf = ({ type, cause }: Anomaly): string => `${type}/${cause}`;

/**
 * A finding with no origin and no log is named by its circumstances alone. If something unknown causes the same kind
 * of finding in the run, it will meet those circumstances now and then, so the name proves nothing.
 */
function isCoincidence(finding: Anomaly, unexplainedKinds: Set<string>): boolean {
  return !finding.origin && finding.evidence?.kind !== 'log' && unexplainedKinds.has(kindOf(finding));
}

function withoutCoincidences(findings: Anomaly[]): Anomaly[] {
  const unexplained = new Set(findings.filter(({ known, regressionOf }) => !known && !regressionOf).map(kindOf));
  return findings.map((finding) =>
    isCoincidence(finding, unexplained) ? { ...finding, known: null, regressionOf: undefined } : finding,
  );
}

/**
 * A known loss or divergence also explains the wrong replies about its znodes that come after the write which it is about.
 * Between a catch-up with a gap and the comparison that shows it, other znodes differ too, and may be mended by chance.
 * That explains what the node itself answered, and the replies of others only once it has led them.
 */
function withConsequences(findings: Anomaly[], history: History): Anomaly[] {
  const causes = findings
    .filter(({ known, origin, type }) => known && (origin || type === 'diverged-replica'))
    .map((cause) => {
      const origins = originsOf(history, cause, findings);
      const zxids = origins.map(({ zxid }) => zxid);
      const isEarlier = (call: Call): boolean =>
        !!call.zxid && zxids.every((zxid) => compareZxids(call.zxid as Id, zxid) < 0) && isTreeWrite(call);
      // A difference in an ACL has no zxid, and explains only what the same readings show, or later ones.
      const since =
        zxids.length > 0 ? (history.calls.findLast(isEarlier)?.invoked ?? 0) : Math.min(...cause.events) - 1;
      const isAbout = aboutAnyOf([cause]);
      const explains = (finding: Anomaly): boolean => {
        const seenAt = Math.max(...finding.events);
        const isReply = CONSEQUENCES.test(finding.type);
        const followsGap = (origin: Origin): boolean => {
          if (origin.kind !== 'skipped' || seenAt <= origin.catchUp.index || seenAt > Math.max(...cause.events))
            return false;
          if (finding.nodes?.includes(origin.node)) return isReply || LOSSES.test(finding.type);
          const hasLed = notesOf(history, 'catch-up').some(
            ({ index, value }) => value.leader === origin.node && origin.catchUp.index < index && index < seenAt,
          );
          return isReply && hasLed;
        };
        return (isReply && !!finding.paths?.length && isAbout(finding) && seenAt > since) || origins.some(followsGap);
      };
      return { cause, explains };
    });
  return findings.map((finding) => {
    if (finding.known) return finding;
    const { known, origin } = causes.find(({ explains }) => explains(finding))?.cause ?? {};
    return known ? { ...finding, known, origin: finding.origin && origin, regressionOf: undefined } : finding;
  });
}
