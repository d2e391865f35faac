import { expect, test } from 'vitest';
import { Random } from '../../../harness/random.js';
import { judgeRun } from '../../../runs/check-run.js';
import { runTest } from '../../../runs/run.js';
import { workloads } from '../../../workloads/index.js';
import { scratchFolder } from '../../support/cli.js';
import { sampleAlterations } from './support/every-alteration.js';
import { historyOf } from './support/script.js';

const WRITES = ['create', 'delete', 'setData', 'setAcl', 'multi', 'close'];
const statsIn = (value) =>
  value && typeof value === 'object' ? ('czxid' in value ? [value] : Object.values(value).flatMap(statsIn)) : [];
const isShownOnce =
  (field) =>
  ({ event }, events) =>
    statsIn(event.value).some((own) => statsIn(events).filter((stat) => stat[field] === own[field]).length === 1) ||
    event.f === 'multi';

/** The alterations after which a history may stay valid: their kinds, when, and why ZooKeeper could have sent that. */
const LEGAL = [
  [
    /^event dropped$/,
    ({ event }, events) =>
      !events.some(
        ({ index, process, zxid, f }) =>
          index > event.index && process === event.value.process && zxid && f !== 'close',
      ),
    'An event is owed only before a reply that shows its change, and none came on that connection.',
  ],
  [
    / zxid, by one$/,
    ({ altered }, events) =>
      !WRITES.includes(altered.f) ||
      altered.error === 'NoAuth' ||
      !events.some(({ f, zxid, error }) => WRITES.includes(f) && zxid === altered.zxid && error !== 'NoAuth'),
    'Opening and expiring a session take zxids that no reply shows, and most writes leave what a read shows as it was.',
  ],
  [
    /^close zxid, far ahead$/,
    ({ event }, events) =>
      !events.some(
        ({ f, zxid, call }) =>
          WRITES.includes(f) && call > event.index && zxid?.slice(0, -8) === event.zxid.slice(0, -8),
      ),
    'zxids have gaps, and no write follows the last of an epoch.',
  ],
  [
    / zxid, missing$/,
    ({ event }) => ['NoAuth', 'InvalidACL'].includes(event.error),
    'With enableEagerACLCheck, a write is refused before it gets a zxid.',
  ],
  [
    /^connect session$/,
    () => true,
    "A session's id is the server's to choose. Where it shows again, as an owner, that is altered and caught.",
  ],
  [
    /^connect succeeds$/,
    () => true,
    'A deposed leader calls a live session expired, and a silent one may last for some ticks past its timeout.',
  ],
  [
    /ctime$/,
    isShownOnce('czxid'),
    "A time is the leader's wall clock, which may say anything. Only a second sighting can disagree.",
  ],
  [/mtime$/, isShownOnce('mzxid'), 'The same holds for the time of a change.'],
  [
    /pzxid$/,
    (_, events) => events.some(({ value }) => /^ephemeral/.test(value?.mode)),
    "An ephemeral child goes with its session's end, which may be an expiry at a zxid that no reply shows.",
  ],
  [
    / oddly$/,
    ({ altered }) => altered.error === 'SessionExpired',
    'A session can expire while a follower still answers it. It then wrote nothing more.',
  ],
  [
    /^(create|delete|multi) refused otherwise, for its state$|^multi culprit$/,
    ({ event }) => event.value.path?.startsWith('/races') || event.f === 'multi' || event.value.version >= 0,
    'Where the conditions of two errors hold, releases differ in which they look for first.',
  ],
];

// With no fault, nothing else can excuse a false fact.
test.each(
  workloads
    .map(({ name }) => name)
    .filter((name) => !['mixed', 'churn', 'quota', 'contract', 'compatibility'].includes(name)),
)('a history of %s with one thing altered stays valid only where ZooKeeper could have said so', async (workload) => {
  const events = [];
  const observer = { onEvent: (event) => events.push(JSON.parse(JSON.stringify(event))) };
  const load = { workload, nemeses: ['none'], concurrency: 4, rate: 40, timeLimitMs: 3000 };
  const { plan, result } = await runTest({
    runtime: 'simulation',
    seed: 2,
    ...load,
    observer,
    store: scratchFolder(),
  });
  expect(result.verdict).toBe('valid');
  const alterations = sampleAlterations(events, new Random(workload), 1);
  expect(alterations.length).toBeGreaterThan(60);
  const unexcused = alterations
    .filter(({ history }) => judgeRun(plan, historyOf(history())).verdict === 'valid')
    .filter((each) => !LEGAL.some(([kinds, applies]) => kinds.test(each.kind) && applies(each, events)));
  expect(unexcused.map(({ kind, altered }) => `${kind}: ${JSON.stringify(altered)}`)).toEqual([]);
});
