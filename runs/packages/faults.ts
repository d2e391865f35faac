import type { Fault, Nemesis, Strike } from '../../harness/nemesis.js';
import type { Load, Package } from '../../harness/package.js';
import type { Random } from '../../harness/random.js';
import type { Run } from '../../harness/run.js';
import { recoveryPatienceMs } from '../../harness/serving.js';
import type { Time } from '../../harness/time.js';
import type { NodeId } from '../../history/ids.js';
import type { Timing } from '../../history/notes.js';
import type { NewPlan, ScheduledFault, TestDrive } from '../../history/plan.js';
import type { RunContext } from '../context.js';
import { findNemeses, ownOr } from '../context.js';

/** No more, or a short run of many nemeses would never leave a follower behind. */
const OPENING_FAULTS = 2;
const OVERLAP_CHANCE = 0.2;
const REST_TICKS = 5;
/** Of a fault that outlasted its plan. On a slow machine, clients would otherwise never get to work. */
const REST_SHARE = 0.25;
const EXTRA_TURNS = 3;
/** The load runs on for an extra turn, so it is kept short. */
const EXTRA_TURN_TICKS = 12;
const OVERTIME_TICKS = 100;

/**
 * Plans a run's faults from its seed alone. The nemeses take turns in a shuffled order, so that each gets to strike.
 * Most faults leave the ensemble time to recover; some strike before the last is healed.
 */
export function planFaults(
  nemeses: readonly Nemesis[],
  { random, timing, nodes, timeLimitMs }: { random: Random; timing: Timing; nodes: NodeId[]; timeLimitMs: number },
): ScheduledFault[] {
  const planners = nemeses.map((nemesis) => ({ nemesis, stream: random.fork(nemesis.name), freeAtMs: 0 }));
  const faults: ScheduledFault[] = [];
  let openings = 0;
  let atMs = Math.min(5 * timing.tickMs, timeLimitMs / 4);
  for (let turn = 0; planners.length > 0; turn++) {
    const order = random.shuffled(planners);
    if (turn === 0) order.sort((a, b) => Number(b.nemesis.goesFirst ?? false) - Number(a.nemesis.goesFirst ?? false));
    for (const planner of order) {
      atMs = Math.round(Math.max(atMs, planner.freeAtMs));
      if (atMs >= timeLimitMs) return faults;
      const isOpening = turn === 0 && !planner.nemesis.goesFirst && openings++ < OPENING_FAULTS;
      const fault = planner.nemesis.plan({ random: planner.stream, timing, nodes, turn, isOpening });
      faults.push({ atMs, nemesis: planner.nemesis.name, fault });
      planner.freeAtMs = atMs + fault.durationMs + timing.tickMs;
      const overlaps = turn > 0 && random.chance(OVERLAP_CHANCE);
      atMs += overlaps
        ? random.fraction() * fault.durationMs
        : fault.durationMs + random.integer(6, 12) * timing.tickMs;
    }
  }
  return faults;
}

/** A schedule was edited on purpose, so any one of its faults will do. */
export function requiredNemesesOf({ nemeses, optionalNemeses, schedule }: TestDrive): string[] {
  return schedule ? [] : nemeses.filter((name) => !optionalNemeses?.includes(name));
}

export function faultsPackage({ drive }: NewPlan, context: RunContext): Package | undefined {
  if (drive.kind !== 'test') return undefined;
  const { schedule, timeLimitMs } = drive;
  const nemeses = findNemeses(drive.nemeses.map((name) => ownOr(name, context.nemeses)));
  let runner: FaultRunner;
  return {
    needs: nemeses.flatMap(({ needs = [] }) => needs),
    run(run, load) {
      const { timing, nodes } = run.cluster;
      runner = new FaultRunner(run, load, nemeses);
      return runner.play(
        schedule?.faults ?? planFaults(nemeses, { random: run.random.fork('faults'), timing, nodes, timeLimitMs }),
      );
    },
    async last() {
      if (!schedule) await runner.makeUpForMisses(requiredNemesesOf(drive));
      await runner.letClientsFinish();
    },
  };
}

/** Strikes each fault at its time and heals it. When the load stops, what is in force is healed at once. */
class FaultRunner {
  private readonly tried = new Set<string>();
  private readonly landed = new Set<string>();
  private playing: Promise<unknown> = Promise.resolve();
  private stopPlaying = (): void => {};
  /** A fault that strikes alone is in force, or waits for those that are. */
  private isReserved = false;
  private underWay = 0;

  constructor(
    private readonly run: Run,
    private readonly load: Load,
    private readonly nemeses: readonly Nemesis[],
  ) {}

  async play(faults: readonly ScheduledFault[]): Promise<void> {
    const names = [...new Set(faults.map(({ nemesis }) => nemesis))];
    this.playing = this.load.time.scope(async (time, stop) => {
      this.stopPlaying = stop;
      for (const each of this.run.packages) if (each.warmUp) await time.untilStopped(each.warmUp(this.run, this.load));
      const turnsOf = (name: string): ScheduledFault[] => faults.filter(({ nemesis }) => nemesis === name);
      return Promise.all(names.map((name) => time.untilStopped(this.playInTurn(turnsOf(name), time))));
    });
    await this.playing;
  }

  /** When the load's time is up: gives further turns to each nemesis that missed, or is required and had none. */
  async makeUpForMisses(required: readonly string[]): Promise<void> {
    const { cluster, random } = this.run;
    const { timing } = cluster;
    // A program ends at the time limit, so a further turn would seldom find it.
    const isOwed = ({ name, strikesProgram }: Nemesis): boolean =>
      !this.landed.has(name) && ((this.tried.has(name) && !strikesProgram) || required.includes(name));
    if (!this.nemeses.some(isOwed)) return;
    this.stopPlaying();
    await this.playing;
    for (const nemesis of this.nemeses) {
      const stream = random.fork(`extra turns/${nemesis.name}`);
      for (let turn = 0; turn < EXTRA_TURNS && isOwed(nemesis); turn++) {
        await this.load.time.poll({ everyMs: timing.tickMs, withinMs: recoveryPatienceMs(this.run) }, () =>
          cluster.leader(),
        );
        await this.load.time.sleep(REST_TICKS * timing.tickMs);
        const fault = nemesis.plan({ random: stream, timing, nodes: cluster.nodes, turn, isOpening: true });
        const durationMs = Math.min(fault.durationMs, EXTRA_TURN_TICKS * timing.tickMs);
        await this.inflict({ nemesis: nemesis.name, fault: { ...fault, durationMs } }, this.load.time);
      }
    }
  }

  /** Ends the faults, and gives the load time for the kinds of operation that they kept from ever succeeding. */
  async letClientsFinish(): Promise<void> {
    const { load } = this;
    const { tickMs } = this.run.cluster.timing;
    if (this.tried.size === 0 || load.hasDoneAllKinds()) return;
    this.stopPlaying();
    await this.playing;
    await load.time.poll({ everyMs: tickMs, withinMs: OVERTIME_TICKS * tickMs }, () => load.hasDoneAllKinds());
  }

  /** A nemesis has one fault in force at a time. One that outlasts its plan puts off the next, with a rest between. */
  private async playInTurn(faults: readonly ScheduledFault[], time: Time): Promise<void> {
    const startedAt = time.now();
    let tookMs = 0;
    for (const fault of faults.toSorted((a, b) => a.atMs - b.atMs)) {
      const dueInMs = startedAt + fault.atMs - time.now();
      const restMs = Math.max(REST_TICKS * this.run.cluster.timing.tickMs, REST_SHARE * tookMs);
      await time.sleep(dueInMs < -1 ? restMs : dueInMs);
      // On a slow machine, one fault after another would strike nodes that are still starting, and hold no new write.
      if (await this.waitedForService(time)) await time.sleep(restMs);
      const before = time.now();
      await this.inflict(fault, time);
      tookMs = time.now() - before;
    }
  }

  /** Gives whether no node served at first. It does not wait beside another fault, which may be what keeps them from it. */
  private async waitedForService(time: Time): Promise<boolean> {
    const { cluster } = this.run;
    const isOver = (): boolean => this.load.faultsInForce > 0 || cluster.seemsToServe;
    if (isOver()) return false;
    await time.poll({ everyMs: cluster.timing.tickMs, withinMs: recoveryPatienceMs(this.run) }, async () => {
      await this.startExited();
      await Promise.all(cluster.nodes.map((node) => cluster.role(node)));
      return isOver();
    });
    return true;
  }

  /** As a service manager would, for a node that gave up on an earlier fault only after that was healed. */
  private async startExited(): Promise<void> {
    const { cluster } = this.run;
    for (const node of this.load.faultsInForce === 0 ? cluster.nodes : [])
      if (cluster.hasExited(node)) await cluster.start(node);
  }

  private async inflict({ nemesis: name, fault }: Omit<ScheduledFault, 'atMs'>, time: Time): Promise<void> {
    const nemesis = this.nemeses.find((each) => each.name === name);
    if (!nemesis) throw new RangeError(`The schedule has a fault of ${name}, which is not among the run's nemeses`);
    const { tickMs } = this.run.cluster.timing;
    while (this.isReserved) await time.sleep(tickMs / 2);
    this.isReserved = nemesis.strikesAlone ?? false;
    this.underWay++;
    try {
      while (nemesis.strikesAlone && this.underWay > 1) await time.sleep(tickMs / 2);
      await this.strikeAndHeal(nemesis, fault as Fault, time);
      if (nemesis.strikesAlone) await this.load.compareReplicas();
    } finally {
      this.underWay--;
      if (nemesis.strikesAlone) this.isReserved = false;
    }
  }

  private async strikeAndHeal(nemesis: Nemesis, fault: Fault, time: Time): Promise<void> {
    const { recorder } = this.run;
    const { name: f } = nemesis;
    await this.load.quietPoint;
    await this.startExited();
    const event = { kind: 'fault', process: 'nemesis', f, value: fault, disturbs: nemesis.disturbs } as const;
    const call = recorder.record({ ...event, type: 'invoke' });
    this.load.faultsInForce++;
    this.tried.add(f);
    const strike: Strike = await nemesis.strike(fault, this.run, this.load, time.signal);
    await time.untilStopped(time.sleep(fault.durationMs));
    const { landed, evidence } = await strike.heal();
    this.load.faultsInForce--;
    if (landed) this.landed.add(f);
    recorder.record({ ...event, type: landed ? 'ok' : 'fail', call, nodes: strike.nodes, evidence });
  }
}
