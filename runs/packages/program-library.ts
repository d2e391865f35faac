import { resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { libraryCheckers } from '../../checkers/zookeeper/clients/index.js';
import { takeoverChecker } from '../../checkers/zookeeper/clients/takeover.js';
import type { Load, Package } from '../../harness/package.js';
import { Trouble } from '../../harness/trouble.js';
import { sessionMsOf } from '../../harness/workload.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan } from '../../history/plan.js';
import { copyFiles } from '../../history/run-files.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';
import { Contender } from '../../systems/zookeeper/libraries/contender.js';
import type { Contest } from '../../systems/zookeeper/libraries/contest.js';
import { Referee } from '../../systems/zookeeper/libraries/contest.js';
import type { ContenderLaunch } from '../../systems/zookeeper/libraries/fetch.js';
import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import { churn, contend } from '../../systems/zookeeper/libraries/load.js';
import { settle } from '../../systems/zookeeper/libraries/settle.js';
import type { ProgramSessions } from '../../systems/zookeeper/program/sessions.js';
import { optionOf } from '../options.js';
import { followSessions, ProgramCopy, warmUp } from './program-copy.js';

const STATUS_EVERY_MS = 200;
const SET_UP_PATIENCE_MS = 30_000;

/** A release of a client library, under programs of ours. A test keeps them busy; a scenario gives its own commands. */
export function libraryPackage(plan: NewPlan): Package<ZooKeeperRun> | undefined {
  const client = optionOf(plan, 'client');
  if (client === undefined) return undefined;
  const release = parseClient(client);
  const isTest = plan.drive.kind === 'test';
  const contenders: Contender[] = [];
  const copies: ProgramCopy[] = [];
  const successes: Record<string, number> = {};
  const tasks: Promise<void>[] = [];
  let launch: ContenderLaunch;
  let live: { sessions: ProgramSessions; referee: Referee; contest: Contest } | undefined;
  let load: Load | undefined;

  async function startLife(run: ZooKeeperRun, copy: number, connect: string, life: number) {
    const { time, recorder, random, cluster, folder = '' } = run;
    const { startProgram } = await import('../../runtimes/program.js');
    const input = new PassThrough();
    const env = { ...launch.env, ZOOQUAKE_CONNECT: connect, ZOOQUAKE_SESSION_MS: `${sessionMsOf(cluster.timing)}` };
    const logFile = resolve(folder, copyFiles(copy, life).log);
    const started = await startProgram(
      { ...launch, env },
      { logFile, clock: time.clock, input, entry: cluster.net.programEntry?.() },
    );
    const contender = new Contender(copy, (line) => input.write(line), recorder, successes);
    contenders[copy - 1] = contender;
    started.follow?.((line) => contender.hear(line));
    void started.ended.then(() => contender.ended());
    const ask = async (): Promise<boolean> => contender.noteStatus().then(() => !contender.isAlive);
    tasks.push(time.untilStopped(time.poll({ everyMs: STATUS_EVERY_MS }, ask)));
    if (load)
      tasks.push(contend(contender, release.library.hasLocks, load.time, random.fork(`contender/${copy}/${life}`)));
    return started;
  }

  async function join(run: ZooKeeperRun, sessions: ProgramSessions): Promise<Contender> {
    const label = copies.length + 1;
    const copy = new ProgramCopy(label, {
      run,
      sessions,
      label,
      launch: (connect, life) => startLife(run, label, connect, life),
      onExit: () => load?.stop(),
    });
    copies.push(copy);
    await copy.restart();
    return contenders[label - 1] as Contender;
  }

  const stop = async (): Promise<void> => void (await Promise.all(copies.map((copy) => copy.stop())));

  return {
    needs: release.library.needs,
    get program() {
      return live && { sessions: live.sessions, copies };
    },
    get contest() {
      return live?.contest;
    },
    async prepare(target, _, context) {
      if (optionOf(plan, 'exec') !== undefined || optionOf(plan, 'model') !== undefined) {
        const cause = '--client runs programs of ours, so it does not go with --exec or --model.';
        throw new InputError(cause, 'Leave one of them out.');
      }
      if (plan.runtime === 'simulation') {
        throw new InputError(
          '--client needs servers that zooquake starts on this machine.',
          'Give --zookeeper VERSION.',
        );
      }
      const { prepareContender } = await import('../../systems/zookeeper/libraries/fetch.js');
      launch = await prepareContender(release, context);
      return target;
    },
    async formed(run) {
      if (live) return;
      const [sessions, referee] = [followSessions(run), new Referee(run)];
      const contest = { contenders, sessionMs: sessionMsOf(run.cluster.timing), join: () => join(run, sessions) };
      live = { sessions, referee, contest };
      if (await run.time.poll({ everyMs: STATUS_EVERY_MS, withinMs: SET_UP_PATIENCE_MS }, () => referee.prepare()))
        return;
      throw new Trouble({
        cause: 'Could not create the znodes for the client library.',
        nextStep: "Read the nodes' logs.",
      });
    },
    async run(run, given) {
      if (!isTest || !live) return;
      const { contest, referee } = live;
      load = given;
      await Promise.all(Array.from({ length: optionOf(plan, 'copies') ?? 1 }, contest.join));
      await churn(referee, load.time, run.random.fork('churn'));
    },
    warmUp: (run, load) => warmUp(run, load, optionOf(plan, 'timeLimitMs')),
    async finish(run) {
      if (live && contenders.length > 0) await settle(run, live.contest, live.referee, successes);
      await stop();
      await Promise.all(tasks);
    },
    close: stop,
    checkers: [...libraryCheckers, ...(isTest ? [takeoverChecker] : [])],
  };
}
