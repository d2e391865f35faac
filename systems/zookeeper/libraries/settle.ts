// The end of a contest. It only waits and notes what it sees, for as long as the checkers need in order to judge.

import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { ZooKeeperRun } from '../client/clients.js';
import { LEARNING_MS, progressPatienceMs, reconnectPatienceMs } from '../history/library-notes.js';
import type { Contest, Referee } from './contest.js';

const POLL_MS = 100;
/** Statuses come a little apart, so we watch for somewhat longer than a checker asks. */
const MARGIN_MS = 1500;

export async function settle(
  { time, recorder }: ZooKeeperRun,
  { contenders, sessionMs }: Contest,
  referee: Referee,
  successes: Record<string, number>,
): Promise<void> {
  const patienceMs = progressPatienceMs(sessionMs) + MARGIN_MS;
  const giveUpMs = reconnectPatienceMs(sessionMs) + 2 * MARGIN_MS;
  const insist = <T>(read: () => Promise<T | undefined>): Promise<T | undefined> =>
    time.poll({ everyMs: POLL_MS, withinMs: patienceMs }, read);

  /** Until all have kept their sessions, with the goal met for `lastingMs`, or unmet for all of our patience. */
  async function watch(isMet: () => boolean | Promise<boolean>, lastingMs: number): Promise<boolean> {
    const startedAt = recorder.now();
    const since = { sessions: '', steady: startedAt, met: startedAt };
    const msBetween = (from: number, to: number): number => (to - from) / NANOSECONDS_PER_MS;
    const outcome = await time.poll({ everyMs: POLL_MS, withinMs: giveUpMs + patienceMs }, async () => {
      if (contenders.some(({ isAlive }) => !isAlive)) return 'unmet';
      const sessions = contenders.map(({ status }) => status?.session);
      if (sessions.includes(undefined) || sessions.join() !== since.sessions) since.steady = recorder.now();
      since.sessions = sessions.join();
      if (!(await isMet())) since.met = recorder.now();
      const heardUpTo = Math.min(...contenders.map(({ status }) => status?.askedAt ?? 0));
      if (msBetween(Math.max(since.steady, since.met), heardUpTo) > lastingMs) return 'met';
      const isHopeless = sessions.includes(undefined) && msBetween(startedAt, heardUpTo) > giveUpMs;
      return (isHopeless || msBetween(since.steady, heardUpTo) > patienceMs) && 'unmet';
    });
    return outcome === 'met';
  }

  async function noteCachedTree(): Promise<string | undefined> {
    const tree = contenders.some(({ hasCache }) => hasCache) ? await insist(() => referee.readCachedTree()) : undefined;
    if (tree) recorder.note('cached-tree', tree);
    return tree?.sha256;
  }

  for (const contender of contenders) contender.letGo();
  recorder.note('contest', { stage: 'settle', sessionMs, successes: { ...successes } });
  const tree = await noteCachedTree();
  const hasProgressed = (): boolean =>
    contenders.every(
      ({ status, hasCache }) =>
        (!hasCache || status?.cache?.sha256 === tree) &&
        status?.wants.every(({ path, kind }) => kind === 'leader' && contenders.some((each) => each.holds(path))),
    );
  if (!(await watch(hasProgressed, LEARNING_MS + MARGIN_MS))) await noteCachedTree();

  recorder.note('contest', { stage: 'resign' });
  for (const contender of contenders) void contender.resign();
  const noteLockZnodes = async (): Promise<boolean> => {
    const znodes = await referee.readLockZnodes();
    if (znodes) recorder.note('lock-znodes', { znodes });
    const isStuck = (owner: string): boolean =>
      contenders.some(({ status }) => status?.session === owner && status.wants.some(({ kind }) => kind !== 'leader'));
    return znodes?.every(({ owner }) => isStuck(owner)) ?? false;
  };
  if (contenders.every(({ status }) => status?.session)) await watch(noteLockZnodes, 0);
}
