import { digestOf, type Job } from '../../results/campaigns/record.js';
import { CampaignFile, type Place } from './file.js';
import { type Cell, Matrix } from './matrix.js';
import type { ExpectationEntry } from './schema.js';
import { readTargets } from './targets.js';

/** A campaign whose file has no mistake. */
export interface Campaign {
  name: string;
  budgetMs: number;
  parallel: number;
  cells: Cell[];
}

export type PlannedJob = Cell & Pick<Job, 'digest' | 'shard'>;

async function addExpectation(
  file: CampaignFile,
  matrix: Matrix,
  entry: ExpectationEntry,
  place: Place,
): Promise<void> {
  const { reason, anomalies, containing, unknown, sometimes, runtimes, workloads } = entry;
  const targets = entry.targets && (await matrix.targetsOf(entry.targets, place)).map(({ name }) => name);
  const ids =
    entry.scenarios && (await matrix.scenariosOf(entry.scenarios, [...place, 'scenarios'])).map(({ id }) => id);
  const cells = matrix.cells.filter(
    ({ kind, topic, targetName, runtime, control }) =>
      // A control exists to be valid.
      !control &&
      (kind === 'scenario' ? ids?.includes(topic) : (workloads?.includes(topic) ?? !ids)) &&
      (!targets || targets.some((name) => name === targetName)) &&
      (!runtimes || runtimes.includes(runtime)),
  );
  if (cells.length === 0) throw file.mistake(place, 'This expectation fits no run.', 'Mend it, or remove it.');
  for (const cell of cells) {
    const types = unknown ? [] : (anomalies ?? cell.symptoms);
    if (!types || (unknown && anomalies)) {
      throw file.mistake(place, 'This must say what it expects: either `anomalies`, or `unknown: true`.');
    }
    // What the file says of a scenario's bug replaces what the scenario claims.
    const others = cell.expectations.filter(
      (other) => !other.claimed || !types.some((type) => other.anomalies.includes(type)),
    );
    cell.expectations = [...others, { reason, anomalies: types, containing, sometimes }];
  }
}

/** Reads a campaign's file. Its first mistake is an InputError that names the line. */
export async function loadCampaign(path: string): Promise<Campaign> {
  const file = new CampaignFile(path);
  const { budget = Infinity, parallel = 1, tests = [], scenarios = [], hunts = [], expected = [] } = file.content;
  const matrix = new Matrix(file, await readTargets(file));
  for (const [at, entry] of tests.entries()) await matrix.addTests(entry, ['tests', at]);
  for (const [at, entry] of scenarios.entries()) await matrix.addScenarios(entry, ['scenarios', at]);
  for (const [at, entry] of hunts.entries()) await matrix.addHunts(entry, ['hunts', at]);
  if (matrix.cells.length === 0)
    throw file.mistake([], 'The campaign has nothing to run.', 'Add `tests`, `scenarios` or `hunts`.');
  for (const [at, entry] of expected.entries()) await addExpectation(file, matrix, entry, ['expected', at]);
  // A scenario expects its own bug, and a control must be valid.
  for (const cell of file.content['allow-known'] ? matrix.cells.filter(({ kind }) => kind !== 'scenario') : []) {
    cell.expectations = [
      ...cell.expectations,
      { reason: 'a known bug of the catalog', anomalies: [], known: true, sometimes: true },
    ];
  }
  return { name: file.name, budgetMs: budget, parallel, cells: matrix.cells };
}

/** In UTC. */
export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

/**
 * Gives each run of a night its name, its seed and its shard. They follow from the file and the date alone, so that
 * every machine arrives at the same ones.
 */
export function planNight({ name: campaign, cells }: Campaign, night: string, shards: number): PlannedJob[] {
  const namesakes = new Map<string, number>();
  const jobs = cells.map((cell): PlannedJob => {
    const number = (namesakes.get(cell.name) ?? 0) + 1;
    namesakes.set(cell.name, number);
    const name = number === 1 ? cell.name : `${cell.name} #${number}`;
    const { seed = Number.parseInt(digestOf(campaign, night, name).slice(0, 8), 16) % 1e9 } = cell.task.options;
    // A finding that is expected must not end a long run early.
    const allowKnown = cell.expectations.some(({ known }) => known) || undefined;
    const mustGoOn = cell.task.kind === 'test' && cell.expectations.some(({ known }) => !known);
    const options = { ...cell.task.options, seed, allowKnown, ...(mustGoOn && { keepGoing: true }) };
    const task = { ...cell.task, options } as Cell['task'];
    const digest = digestOf(name, seed, cell.written, cell.expectations);
    return { ...cell, name, task, digest, shard: 1 };
  });
  // The longest first, each to the shard that has least so far.
  const loads = Array<number>(shards).fill(0);
  for (const job of jobs.toSorted((a, b) => b.estimateMs - a.estimateMs)) {
    const least = Math.min(...loads);
    job.shard = loads.indexOf(least) + 1;
    loads[job.shard - 1] = least + job.estimateMs;
  }
  return jobs;
}
