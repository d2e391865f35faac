// Runs `test` and `hunt` of some checkout of zooquake on a build, as a user would.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { signatureOf, traitsOf } from '../../dist/results/signature.js';
import { judgeStored } from '../../dist/runs/check-run.js';

export const STAGES = {
  test: ['test', '--nemesis', 'all', '--time-limit', '60s'],
  hunt: ['hunt', '--time-limit', '3m'],
};

export class Search {
  constructor(checkout, { seed, jobs }) {
    const dist = join(checkout, 'dist');
    const files = readdirSync(dist, { recursive: true }).filter((name) => name.endsWith('.js'));
    const hashes = files.sort().map((name) => hash('sha256', readFileSync(join(dist, name))));
    /** Results are kept under this, so that a measure which is resumed never mixes two searches. */
    this.id = hash('sha256', hashes.join()).slice(0, 12);
    this.cli = join(dist, 'cli/main.js');
    const help = execFileSync(process.execPath, [this.cli, 'test', '--help'], { encoding: 'utf8' });
    /** Without it, a test would end at its first known bug. */
    this.allowKnown = help.includes('--allow-known') ? ['--allow-known'] : [];
    this.seed = seed;
    this.jobs = jobs;
  }

  /** Gives each run of a stage as it ends. To stop asking for more ends the stage. */
  async *runs(stage, home, store) {
    const jobs = stage === 'hunt' && this.jobs ? ['--jobs', `${this.jobs}`] : [];
    const args = [...STAGES[stage], ...this.allowKnown, ...jobs, '--zookeeper-home', home, '--seed', `${this.seed}`];
    const child = execa(process.execPath, [this.cli, ...args, '--store', store, '--json'], { reject: false });
    let hasEnded = false;
    try {
      for await (const line of child.iterable()) yield JSON.parse(line);
      hasEnded = true;
    } finally {
      if (!hasEnded) child.kill('SIGINT');
      await child;
    }
    const { exitCode, stderr } = await child;
    if (![0, 1, 2].includes(exitCode)) throw new Error(`zooquake ${args.join(' ')} failed:\n${stderr}`);
  }
}

/** The findings that `--allow-known` would leave in the exit code. A checkout that names no bugs has its runs judged anew. */
export async function newsOf({ run, anomalies }) {
  const named = anomalies.every((each) => 'known' in each) ? anomalies : (await judgeStored(run)).result.anomalies;
  return named
    .filter(({ known }) => !known)
    .map((each) => ({ signature: signatureOf(traitsOf(each)), type: each.type, message: each.message, run }));
}
