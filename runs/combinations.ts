import { parseConnectString } from '../harness/connect/connect-string.js';
import type { Nemesis } from '../harness/nemesis.js';
import type { Workload } from '../harness/workload.js';
import { InputError } from '../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../history/plan.js';

/** The target lacks something that the workload or scenario needs. */
export class NotApplicable extends InputError {}

/** The options that need servers of our own, with their flags. */
const NOT_WITH_CONNECT = {
  config: '--config',
  logLevel: '--log-level',
  observers: '--observers',
  upgradeTo: '--upgrade-to',
  preload: '--preload',
  maxOutageMs: '--max-outage',
  exec: '--exec',
};

interface Given extends Partial<Record<keyof typeof NOT_WITH_CONNECT, unknown>> {
  target?: TargetChoice;
  runtime?: RuntimeName;
  settings?: object;
  nodes?: number;
}

interface Defaults {
  nemeses: string[];
  rate: number;
  nodes: number;
}

/** What a test does where its options are silent. Others depend on a running ensemble, so it is treated gently. */
export function defaultsFor({ target, exec }: Given, workload: Workload): Defaults {
  if (target?.kind === 'connect') {
    return { nemeses: [], rate: 100, nodes: parseConnectString(target.addresses).addresses.length };
  }
  const nemeses = [...(exec === undefined ? [] : ['client-partition']), 'partition', 'pause', 'kill'];
  return { nemeses: workload.client ? [] : nemeses, rate: 300, nodes: 3 };
}

/** Refuses the options that cannot be met together, before anything is started or connected to. */
export function checkCombination(given: Given, workload: Workload, nemeses: readonly Nemesis[]): void {
  const noFaults = 'Leave out --nemesis, or give --nemesis none.';
  if (given.target?.kind === 'connect') {
    if (nemeses.length > 0) throw new NotApplicable('No fault is inflicted on the ensemble of --connect.', noFaults);
    const flags = Object.entries(NOT_WITH_CONNECT).flatMap(([option, flag]) =>
      given[option as keyof Given] ? flag : [],
    );
    if (Object.keys(given.settings ?? {}).length > 0) flags.push('--set');
    if ((given.runtime ?? 'process') !== 'process') flags.push('--runtime');
    if (given.nodes !== undefined && given.nodes !== defaultsFor(given, workload).nodes) flags.push('--nodes');
    if (flags.length > 0) {
      const cause = `--connect takes an ensemble as it is, so it does not go with ${flags.join(' or ')}.`;
      throw new NotApplicable(cause, 'Leave that out, or test a release with --zookeeper.');
    }
  }
  if (!workload.client) return;
  const subject = `The ${workload.name} workload uses ${workload.client}`;
  if (nemeses.length > 0 || given.upgradeTo !== undefined) {
    throw new NotApplicable(`${subject}, which cannot be trusted under faults or restarts.`, noFaults);
  }
  if (given.runtime === 'simulation') {
    throw new NotApplicable(`${subject}, which needs a real network.`, 'Leave out --runtime simulation.');
  }
}

/** Whether it is ZooKeeper itself, on a JVM that we start. */
export function runsOnJvm({ kind }: TargetChoice): boolean {
  return kind === 'release' || kind === 'home' || kind === 'image';
}

/** The runtime that a target gets when none is asked for. */
export function usualRuntime({ kind }: TargetChoice): RuntimeName {
  return kind === 'image' ? 'container' : 'process';
}
