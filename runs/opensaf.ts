// How a run of OpenSAF is planned: its defaults, and what it refuses.

import type { Nemesis } from '../harness/nemesis.js';
import { NotApplicable } from '../history/input-error.js';
import type { TargetChoice } from '../history/plan.js';
import type { Scenario } from '../scenarios/support/scenario.js';
import { NODES } from '../systems/opensaf/model.js';
import type { RunContext } from './context.js';
import { flagName, OPTIONS, type OptionValues, rowsOf, wordsFor } from './options.js';
import { isOpenSaf } from './target-options.js';

const OPENSAF_DEFAULTS = { workload: 'objects', nemeses: ['pause', 'pause-daemon'], rate: 6 };
/** What `all` stands for, and all that may be named. */
const OPENSAF_NEMESES = ['pause', 'kill', 'restart', 'partition', 'move', 'pause-daemon', 'kill-daemon'];

const TAKEN_OPTIONS = [
  'runtime',
  'workload',
  'nemeses',
  'timeLimitMs',
  'nodes',
  'concurrency',
  'rate',
  'seed',
  'strict',
];

export function withOpenSafDefaults<Options extends Pick<RunContext, 'workload' | 'nemeses'> & { rate?: number }>(
  options: Options,
): Options {
  const {
    workload = OPENSAF_DEFAULTS.workload,
    nemeses = OPENSAF_DEFAULTS.nemeses,
    rate = OPENSAF_DEFAULTS.rate,
  } = options;
  return {
    ...options,
    workload,
    rate,
    nemeses: nemeses.flatMap<string | Nemesis>((each) => (each === 'all' ? OPENSAF_NEMESES : each)),
  };
}

/** Every other option is about ZooKeeper, and must not be ignored in silence. */
export function refuseWithOpenSaf(values: OptionValues): void {
  const { runtime = 'namespace', nodes, workload = OPENSAF_DEFAULTS.workload, nemeses = [] } = values;
  const unfit = [
    ...rowsOf(OPTIONS).flatMap(([key, row]) =>
      TAKEN_OPTIONS.includes(key) || wordsFor(row, values[key]).length === 0 ? [] : `--${flagName(row)}`,
    ),
    ...(runtime === 'namespace' ? [] : [`--runtime ${runtime}`]),
    ...(nodes === NODES.length ? [] : [`--nodes ${nodes}`]),
    ...(workload === OPENSAF_DEFAULTS.workload ? [] : [`--workload ${workload}`]),
    ...nemeses.flatMap((name) => (OPENSAF_NEMESES.includes(name) ? [] : `--nemesis ${name}`)),
  ];
  if (unfit.length > 0) {
    throw new NotApplicable(
      `--opensaf-home does not go with ${unfit.join(' or ')}.`,
      'Leave that out; see docs/opensaf.md.',
    );
  }
}

/** The scenario as it is staged on this target. */
export function stagingFor<S extends Scenario>(scenario: S, target: TargetChoice | undefined): S {
  if (!target || !isOpenSaf(target)) return scenario;
  if (!scenario.onOpenSaf) throw new NotApplicable(`${scenario.id} is no bug of OpenSAF.`, 'Leave out --opensaf-home.');
  return { ...scenario, needs: ['addresses'], settings: undefined, ...scenario.onOpenSaf };
}
