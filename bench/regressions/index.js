// What share of faulty builds of ZooKeeper `test` and `hunt` catch. docs/hunt.md has the method.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { positiveNumber, wholeNumber } from '../../dist/cli/run-options.js';
import { runTest } from '../../dist/index.js';
import { writeAtomically } from '../../dist/results/store.js';
import { NEWEST_RELEASE } from '../../dist/systems/zookeeper/targets/releases.js';
import { goal } from '../support/figures.js';
import { scratchFolder } from '../support/scratch.js';
import { Builds, describeFault, wasReached } from './builds.js';
import { mapCoverage } from './coverage.js';
import { comparePace } from './pace.js';
import { newsOf, Search, STAGES } from './searches.js';

const GOAL_SHARE = 0.8;
const FORMATION_PATIENCE_MS = 60_000;

function parseShard(text) {
  const [, index, count] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).map(Number);
  if (!(index >= 1 && index <= count)) throw new InvalidArgumentError('Write it like 2/4.');
  return { index, count };
}

const options = new Command('npm run bench -- regressions')
  .option('--seed <n>', 'decides the faults, and is the seed of each search', wholeNumber, 1)
  .option('--builds <n>', 'how many builds count', positiveNumber, 30)
  .option('--zookeeper <version>', 'the release to plant faults in', NEWEST_RELEASE)
  .option('--checkout <dir>', 'another built checkout of zooquake, whose search is to be measured')
  .option('--jobs <n>', 'of each hunt', positiveNumber)
  .option('--shard <i/n>', 'try only every nth build', parseShard, { index: 1, count: 1 })
  .option('--folder <dir>', 'where results are kept; what is there is not measured again', 'store/regressions')
  .option('--coverage', 'plant nothing, and map the code that the search reaches')
  .option('--pace', "plant nothing, and compare our hunt's episodes for each CPU-minute with those of --checkout")
  .parse()
  .opts();

const folder = resolve(options.folder, options.zookeeper);
const scratch = scratchFolder();
const builds = await Builds.of(options.zookeeper, join(scratch, 'tools'));
const ours = new Search(join(import.meta.dirname, '../..'), options);
const search = options.checkout ? new Search(resolve(options.checkout), options) : ours;
const results = join(folder, `search-${search.id}-seed-${options.seed}`);

const stored = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined);

async function once(file, measure) {
  if (existsSync(file)) return stored(file);
  const outcome = await measure();
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, JSON.stringify(outcome, null, 2));
  return outcome;
}

/** Whether three nodes form an ensemble and take a plain write. Anything catches a build that cannot. */
async function serves(home) {
  const loaded = new AbortController();
  const onEvent = ({ f, value }) => f === 'phase' && value.name === 'load' && loaded.abort();
  const signal = AbortSignal.any([loaded.signal, AbortSignal.timeout(FORMATION_PATIENCE_MS)]);
  const test = { target: { kind: 'home', folder: home }, workload: 'register', nemeses: ['none'] };
  await runTest({ ...test, store: join(scratch, 'store'), signal, observer: { onEvent } });
  return loaded.signal.aborted;
}

/** The news that this search has of the release itself, which says nothing of a fault. */
const usualNews = () =>
  once(join(results, 'unchanged.json'), async () => {
    const home = builds.make(join(scratch, 'unchanged'));
    const news = [];
    for (const stage of Object.keys(STAGES)) {
      for await (const run of search.runs(stage, home, join(results, 'unchanged'))) {
        if (/never formed/.test(run.doubts[0]?.cause)) throw new Error(`The release does not run: see ${run.run}.`);
        news.push(...(await newsOf(run)));
      }
    }
    return news;
  });

async function tryToCatch(fault, home, store) {
  const usual = new Set((await usualNews()).map(({ signature }) => signature));
  /** What each run that had no news tested, and why it may have proved little. */
  const misses = [];
  for (const stage of Object.keys(STAGES)) {
    for await (const run of search.runs(stage, home, store)) {
      const news = (await newsOf(run)).find(({ signature }) => !usual.has(signature));
      // A rare bug of the release itself may have no name, and is no catch.
      if (news && wasReached(home, fault)) return { caughtBy: stage, news, misses };
      const known = [...new Set(run.anomalies.map((each) => `${each.type}: ${each.known}`))];
      misses.push({ verdict: run.verdict, tested: run.tested, known, doubt: run.doubts[0]?.cause });
      rmSync(run.run, { recursive: true });
    }
  }
  return { wasReached: wasReached(home, fault), misses };
}

function describeOutcome(outcome, reason) {
  if (reason) return `unseen (${reason})`;
  if (!outcome) return 'left to another shard';
  if (outcome.caughtBy) return `caught by ${outcome.caughtBy}: ${outcome.news.message}`;
  return `SURVIVED; its code ${outcome.wasReached ? 'ran' : 'never ran'}`;
}

async function measure() {
  /** By a fault's name: why nothing outside a server can see it. Whoever measures writes this, from the source. It is not run. */
  const unseen = stored(join(folder, 'unseen.json')) ?? {};
  const totals = { drawn: 0, caught: 0, unseen: 0, survived: 0 };
  for (const fault of builds.draw(options.seed)) {
    if (totals.drawn === options.builds) break;
    const name = `${fault.method}-${fault.line}-${fault.id}-${fault.fault}`;
    const make = () => builds.make(join(scratch, 'faulty'), fault);
    if (!(await once(join(folder, 'serves', `${name}.json`), () => serves(make())))) {
      console.log(`   ${describeFault(fault)}: left out, since it serves no write`);
      continue;
    }
    const file = join(results, `${name}.json`);
    const isOurs = totals.drawn++ % options.shard.count === options.shard.index - 1;
    const isToRun = isOurs && !unseen[name];
    const outcome = isToRun ? await once(file, () => tryToCatch(fault, make(), join(results, name))) : stored(file);
    const reason = outcome?.caughtBy ? undefined : unseen[name];
    if (outcome || reason) totals[reason ? 'unseen' : outcome.caughtBy ? 'caught' : 'survived']++;
    console.log(`${`${totals.drawn}`.padEnd(3)}${name}, ${describeFault(fault)}: ${describeOutcome(outcome, reason)}`);
  }
  const { drawn, caught, survived } = totals;
  console.log(`Of ${drawn} builds, ${caught} were caught, ${survived} survived and ${totals.unseen} cannot be seen.`);
  console.log(`The results are in ${results}.`);
  if (caught + survived + totals.unseen < drawn) return;
  goal('share caught of those that can be seen', caught / (caught + survived), 'at least', GOAL_SHARE);
}

if (options.coverage) await mapCoverage(builds, search, results);
else if (options.pace) await comparePace(ours, search, builds.make(join(scratch, 'unchanged')), join(scratch, 'store'));
else await measure();
