import type { Command } from 'commander';
import { InputError } from '../../history/input-error.js';
import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import { compareVersions, parseRelease } from '../../systems/zookeeper/targets/releases.js';
import { EXIT_CODES } from '../exit-codes.js';
import type { Flags } from '../run-options.js';
import { addNodeOptions, optionsFrom, positiveNumber } from '../run-options.js';

interface BisectFlags extends Flags {
  from?: string;
  to?: string;
  repeat: number;
  resume?: boolean;
}

/** Both ends are included even if they are not listed: a release may be newer than any that we know. */
function releasesBetween(listed: readonly string[], from: string, to: string): string[] {
  if (compareVersions(from, to) > 0) throw new InputError(`--from ${from} is later than --to ${to}.`, 'Swap them.');
  return [...new Set([...listed, from, to])]
    .filter((release) => compareVersions(from, release) <= 0 && compareVersions(release, to) <= 0)
    .sort(compareVersions);
}

/** For a bug of a client library, the ends are versions of that library. */
function versionsBetween(client: string, { from, to }: BisectFlags): string[] {
  const { name, versions } = parseClient(client).library;
  const parse = (end: string | undefined): string => parseClient(`${name}@${end}`).version;
  return releasesBetween(versions, parse(from ?? versions[0]), parse(to ?? versions.at(-1)));
}

async function zookeeperReleases(flags: BisectFlags, signal: AbortSignal): Promise<string[]> {
  const [from, to] = [flags.from, flags.to].map((end) => end && parseRelease(end));
  const listed = await (await import('../../systems/zookeeper/targets/maven.js')).listReleases(signal);
  return releasesBetween(listed, from ?? (listed[0] as string), to ?? (listed.at(-1) as string));
}

async function bisect(idOrFile: string, flags: BisectFlags): Promise<void> {
  const { repeat: passes, resume, json } = flags;
  const options = optionsFrom(flags);

  const scenario = await (await import('../../runs/scenarios.js')).findScenario(idOrFile);
  const { client } = scenario.affected;
  const releases = client ? versionsBetween(client, flags) : await zookeeperReleases(flags, options.signal);
  const { runBisection } = await import('../bisection.js');
  process.exitCode = EXIT_CODES[await runBisection(scenario, releases, options, { passes, resume, json })];
}

export function registerBisect(program: Command): void {
  const command = program
    .command('bisect')
    .description('find the releases in which a bug came and went, by running it')
    .argument('<id|file>', 'an id from `list scenarios`, or a TypeScript file of your own')
    .option('--from <version>', 'the oldest release to look at (default: the oldest that is known)')
    .option('--to <version>', 'the newest (default: the newest that Maven lists)')
    .option('--repeat <n>', 'how many valid runs clear a release', positiveNumber, 2)
    .option('--resume', 'count the runs of this scenario that are in the store already');
  addNodeOptions(command).action(bisect);
}
