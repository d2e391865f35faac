// Changed builds of a release, made from its Maven jars. Each is a folder for --zookeeper-home.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { Random } from '../../dist/harness/random.js';
import { groupBy } from '../../dist/history/collections.js';
import { fetchRelease, MAVEN_OPTIONS } from '../../dist/systems/zookeeper/targets/maven.js';

/** The classes under org.apache.zookeeper.server that do each job, with their inner classes. */
const AREAS = {
  replication:
    'quorum/(Leader|Follower|Observer|(Ack|SendAck|Proposal)RequestProcessor|SyncedLearnerTracker|flexible/QuorumMaj|' +
    '(Leader|Follower|Observer)ZooKeeperServer)',
  recovery: 'quorum/(Learner|LearnerHandler|FastLeaderElection|Vote)|ZKDatabase|TxnLogProposalIterator',
  persistence:
    'persistence/(FileTxnLog|FileSnap|FileTxnSnapLog|FilePadding|SnapStream|Util)|SyncRequestProcessor|PurgeTxnLog|' +
    'util/SerializeUtils',
  requests: '(Prep|Final)RequestProcessor|ResponseCache|quorum/(CommitProcessor|(Follower|Observer)RequestProcessor)',
  sessions: 'SessionTrackerImpl|ExpiryQueue|ZooKeeperServer|quorum/(Leader|Learner)SessionTracker',
  watches: 'watch/(WatchManager|WatchStats|WatcherMode|WatcherOrBitSet|PathParentIterator)',
  tree: 'DataTree|DataNode|NodeHashMapImpl|ReferenceCountedACLCache|ContainerManager|EphemeralType',
};
const patternOf = (names) => `org/apache/zookeeper/server/(${names})(\\$[\\w$]+)?`;
const CLASSES = `${patternOf(Object.values(AREAS).join('|'))}\\.class$`;
const ASM = ['asm', 'asm-tree'];
const ASM_VERSION = '9.7.1';

export class Builds {
  /** `tools` is a folder for ASM and our compiled classes. */
  static async of(release, tools) {
    mkdirSync(tools, { recursive: true });
    const jars = ASM.map((name) => join(tools, `${name}-${ASM_VERSION}.jar`));
    const copy = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy';
    for (const name of ASM.filter((_, at) => !existsSync(jars[at]))) {
      const options = [`-Dartifact=org.ow2.asm:${name}:${ASM_VERSION}`, `-DoutputDirectory=${tools}`];
      execFileSync('mvn', [...MAVEN_OPTIONS, copy, ...options], { cwd: tools, stdio: ['ignore', 2, 2] });
    }
    const classpath = [tools, ...jars].join(delimiter);
    const sources = ['Bytecode.java', 'Probe.java'].map((name) => join(import.meta.dirname, name));
    execFileSync('javac', ['-J-XX:TieredStopAtLevel=1', '-cp', classpath, '-d', tools, ...sources]);
    return new Builds(release, (await fetchRelease(release, {})).classpath, classpath);
  }

  constructor(release, jars, toolsClasspath) {
    this.jars = jars;
    this.serverJar = jars.find((jar) => basename(jar) === `zookeeper-${release}.jar`);
    this.bytecode = (jar, ...args) =>
      execFileSync('java', ['-cp', toolsClasspath, 'Bytecode', jar, CLASSES, ...args], { encoding: 'utf8' });
    this.sites = this.bytecode(this.serverJar, 'list')
      .trim()
      .split('\n')
      .map((row, id) => {
        const [owner, method, line, kind, detail] = row.split('\t');
        const area = Object.keys(AREAS).find((name) => new RegExp(`^${patternOf(AREAS[name])}$`).test(owner));
        return { id, area, method: `${basename(owner)}.${method}`, line: Number(line), kind, detail };
      });
  }

  /** Faults without end or repetition. The areas take turns, and within one each possible fault is as likely. */
  *draw(seed) {
    const random = new Random(seed);
    const faults = this.sites.flatMap((site) => faultsAt(site).map((fault) => ({ ...site, fault })));
    const decks = random.shuffled([...groupBy(faults, ({ area }) => area).values()].map((all) => random.shuffled(all)));
    while (decks.some((deck) => deck.length > 0)) for (const deck of decks) yield* deck.splice(-1);
  }

  /** With a fault, a faulty build; with `probe`, one that marks every site; with nothing, the release as it is. */
  make(home, change) {
    const lib = join(home, 'lib');
    mkdirSync(lib, { recursive: true });
    for (const jar of this.jars) copyFileSync(jar, join(lib, basename(jar)));
    const [jar, marks] = [join(lib, basename(this.serverJar)), join(home, 'marks')];
    if (change === 'probe') this.bytecode(jar, 'probe', marks);
    else if (change) this.bytecode(jar, 'plant', marks, `${change.id}`, change.fault);
    return home;
  }
}

function faultsAt({ kind, detail }) {
  if (kind !== 'condition') return ['dropped'];
  return detail === '==' ? ['negated'] : ['negated', 'shifted'];
}

/** Reads what ran in a build. For a site, it gives how often a condition compared less, equal and greater: 0 or 1. */
export function marksOf(home) {
  const marks = readFileSync(join(home, 'marks'));
  return ({ id }) => [...marks.subarray(3 * id, 3 * id + 3)];
}

/** Whether the faulty code ever did something else than the release does. A shift matters only between equals. */
export function wasReached(home, fault) {
  const marks = marksOf(home)(fault);
  return fault.fault === 'shifted' ? marks[1] === 1 : marks.includes(1);
}

export function describeFault({ method, line, kind, detail, fault }) {
  return `${method}, line ${line}: ${fault} ${kind}${kind === 'condition' ? '' : ` (${detail})`}`;
}
