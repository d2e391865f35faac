// The public API. See docs/api.md.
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
export type { Client } from './harness/client/client.js';
export { type Generator, mix, once, perKey, phases, repeat, stagger, timeLimit } from './harness/generators.js';
export type { Packet, PacketFilter } from './harness/links/packet.js';
export type { Fault, FaultContext, Nemesis, Strike } from './harness/nemesis.js';
export { defineScenario, type Scenario } from './harness/scenario.js';
export { timingOf } from './harness/settings.js';
export type { Stage } from './harness/stage.js';
export * from './harness/staging.js';
export type { Launch, NodeLayout, Target } from './harness/target.js';
export { probeWithSrvr } from './harness/targets/srvr.js';
export { zooCfg } from './harness/targets/zoo-cfg.js';
export type { Operation, Setting, Worker, WorkerContext, Workload } from './harness/workload.js';
export type { Event } from './history/event.js';
export { type Call, type Checker, type History, notesOf, type OperationCall } from './history/history.js';
export { compareZxids } from './history/ids.js';
export { InputError } from './history/input-error.js';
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
export { NotApplicable } from './runs/combinations.js';
export type { FinishedRun, Observer } from './runs/execute.js';
export { type HuntOptions, type HuntResult, hunt } from './runs/hunt/hunt.js';
export { type InspectOptions, type InspectResult, inspect } from './runs/inspect/index.js';
export type { RunOptions } from './runs/prepare.js';
export { runScenario, runTest, type ScenarioOptions, type TestOptions } from './runs/run.js';
export { findScenario } from './runs/scenarios.js';
export { type Shrinking, type ShrinkOptions, shrink } from './runs/shrink/shrink.js';
export { type RunningServer, type ServerOptions, startServer } from './server/start-server.js';
