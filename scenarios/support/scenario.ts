import type { Ability } from '../../harness/runtime.js';
import type { Settings } from '../../harness/target.js';
import type { Checker } from '../../history/history.js';
import type { Capability } from '../../history/notes.js';
import type { Anomaly } from '../../history/result.js';
import type { Stage } from './stage.js';
import type { Trace } from './trace.js';

/** What to run a scenario on. With neither a release nor a defect, it is our own server. */
export interface Subject {
  zookeeper?: string;
  defect?: string;
  /** For a bug of a client library: its release, as `NAME@VERSION`. */
  client?: string;
  /** Over the scenario's own. */
  settings?: Settings;
}

/**
 * A scripted way to a known bug. It takes the same steps on every target and never judges its own outcome: the
 * ordinary checkers do, and are told nothing of it.
 */
export interface Scenario {
  id: string;
  /** The symptom, in a line. */
  title: string;
  link?: string;
  /** The cause, in a few sentences. */
  account?: string;
  /** The type of the finding that shows the bug. */
  anomaly: string;
  /** Other types of finding by which the same bug shows on other releases. */
  alsoShowsAs?: string[];
  /** What it needs of the target, and of the runtime. */
  needs?: (Capability | Ability)[];
  /** By default 3. */
  nodes?: number;
  observers?: number;
  /** The release that `stage.upgrade(node)` restarts a node on. */
  upgradeTo?: string;
  /** Checks of the author's own, besides those that judge every run. */
  checkers?: Checker[];
  settings?: Settings;
  /** Counts ZooKeeper's documented limits as findings. */
  strict?: boolean;
  affected: Subject;
  /**
   * Where the bug must not show. For a bug with no fix, `harmless` asks the steps for their harmless variant, and says
   * in a few words what is different in it.
   */
  control?: Subject & { harmless?: string };
  /** The first release with the fix on each line that got it. By default the control, if that is a later release. */
  fixedIn?: string[];
  /** For a bug of OpenSAF, of which `run` is only a model: the real one, as `--opensaf-home` stages it. */
  onOpenSaf?: Pick<Scenario, 'title' | 'account' | 'fixedIn' | 'explains' | 'run'>;
  /** The first release with the bug on each line that got it, if older ones lack it. */
  cameIn?: string[];
  /**
   * Whether this bug caused a finding of any run. It must look for the cause in the trace: a type of finding is not
   * enough. A wrong name hides a new bug, so in doubt it says no.
   */
  explains?(finding: Anomaly, trace: Trace): boolean;
  run(stage: Stage): Promise<void>;
}

/** Gives a scenario's file its types. */
export function defineScenario(scenario: Scenario): Scenario {
  return scenario;
}
