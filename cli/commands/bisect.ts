import type { Command } from 'commander';
import { InputError } from '../../history/input-error.js';
import {
  compareVersions,
  KNOWN_RELEASES,
  NEWEST_RELEASE,
  parseRelease,
} from '../../systems/zookeeper/targets/releases.js';
import { EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addNodeOptions, optionsFrom, positiveNumber } from '../run-options.js';

interface BisectFlags extends Flags {
  from: string;
  to: string;
  repeat: number;
  resume?: boolean;
}

/** An end may be a release that is newer than any that we know. */
function releasesBetween(from: string, to: string): string[] {
  if (compareVersions(from, to) > 0) throw new InputError(`--from ${from} is later than --to ${to}.`, 'Swap them.');
  return [...new Set([...KNOWN_RELEASES, from, to])]
    .filter((release) => compareVersions(from, release) <= 0 && compareVersions(release, to) <= 0)
    .sort(compareVersions);
}

async function bisect(idOrFile: string, flags: BisectFlags): Promise<void> {
  const { repeat: passes, resume, json } = flags;
  const releases = releasesBetween(parseRelease(flags.from), parseRelease(flags.to));
  const options = optionsFrom(flags);
  const scenario = await (await import('../../runs/scenarios.js')).findScenario(idOrFile);
  const { runBisection } = await import('../bisection.js');
  process.exitCode = EXIT_CODES[await runBisection(scenario, releases, options, { passes, resume, json })];
}

export function registerBisect(program: Command): void {
  const command = program
    .command('bisect')
    .description('find the releases in which a bug came and went, by running it')
    .argument('<id|file>', 'an id from `list scenarios`, or a TypeScript file of your own')
    .option('--from <version>', 'the oldest release to look at', KNOWN_RELEASES[0])
    .option('--to <version>', 'the newest', NEWEST_RELEASE)
    .option('--repeat <n>', 'how many valid runs clear a release', positiveNumber, 2)
    .option('--resume', 'count the runs of this scenario that are in the store already');
  addNodeOptions(command).action(bisect);
}
