/// <reference types="node" preserve="true" />
// The public API. See docs/api.md.
// These add ZooKeeper's notes and packets to the types that any system has.
import './systems/zookeeper/decoders.js';
import './systems/zookeeper/history/notes.js';

export { Budget, type Limits } from './checkers/budget.js';
export {
  type Consistency,
  checkListAppend,
  checkRwRegister,
  type TransactionFindings,
  type TransactionOptions,
} from './checkers/elle/index.js';
export { type BankOptions, checkBank } from './checkers/generic/bank.js';
export { checkCounter } from './checkers/generic/counter.js';
export { checkSet } from './checkers/generic/set.js';
export {
  checkLinearizability,
  type Effect,
  type Model,
  type Operation as ModelOperation,
} from './checkers/linearizability/index.js';
export { type Generator, mix, once, perKey, phases, repeat, stagger, timeLimit } from './harness/generators.js';
export type { Fault, FaultContext, Strike } from './harness/nemesis.js';
export type { Net } from './harness/net.js';
export type { Package } from './harness/package.js';
export type { Packet, PacketFilter } from './harness/packets.js';
export type { ClientSource, ClientsContext, System } from './harness/system.js';
export type { Launch, NodeLayout, Target } from './harness/target.js';
export type { Operation, SystemWorkload, Worker, WorkloadContext } from './harness/workload.js';
export type { Event } from './history/event.js';
export { type Checker, type History, notesOf, type OperationCall } from './history/history.js';
export { InputError, NotApplicable } from './history/input-error.js';
export type { JepsenCall } from './history/jepsen/call.js';
export type { Plan, TargetChoice } from './history/plan.js';
export {
  type Anomaly,
  type Doubt,
  type Evidence,
  type Findings,
  type Result,
  type Verdict,
  verdictOf,
} from './history/result.js';
export { readHistory } from './history/run-files.js';
export { type BuiltSite, buildSite, type SiteOptions } from './results/site/index.js';
export { assertValid } from './runs/assert-valid.js';
export { checkFile, type FileOptions, type FileResult } from './runs/check-file.js';
export { checkRun } from './runs/check-run.js';
export type { Observer, RunContext } from './runs/context.js';
export { plan, type RunOptions, type ScenarioOptions, type TestOptions } from './runs/plan.js';
export { type FinishedRun, run, runScenario, runTest } from './runs/run.js';
export { findScenario } from './runs/scenarios.js';
export { defineScenario, type Scenario } from './scenarios/support/scenario.js';
export type { Stage } from './scenarios/support/stage.js';
export * from './scenarios/support/staging.js';
export type { Trace } from './scenarios/support/trace.js';
export { type RunningServer, type ServerOptions, startServer } from './server/start-server.js';
export type { Client } from './systems/zookeeper/client/client.js';
export type { WorkerContext, Workload, ZooKeeperNemesis as Nemesis } from './systems/zookeeper/client/clients.js';
export { compareZxids } from './systems/zookeeper/history/ids.js';
export type { Call } from './systems/zookeeper/history/requests.js';
export { timingOf } from './systems/zookeeper/settings.js';
export { probeWithSrvr } from './systems/zookeeper/targets/srvr.js';
export { zooCfg } from './systems/zookeeper/targets/zoo-cfg.js';
export { type HuntOptions, type HuntResult, hunt } from './tools/hunt/hunt.js';
export { type InspectOptions, type InspectResult, inspect } from './tools/inspect/index.js';
export { type Shrinking, type ShrinkOptions, shrink } from './tools/shrink/shrink.js';
