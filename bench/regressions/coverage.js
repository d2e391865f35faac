// A map of what a search reaches, by area and by method.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../dist/history/collections.js';
import { marksOf } from './builds.js';
import { STAGES } from './searches.js';

/** A condition has two branches, and any other site has one. Gives whether each ran. */
function branchesOf(site, [less, equal, greater]) {
  if (site.kind !== 'condition') return [less];
  if (site.detail === '==') return [equal, less || greater];
  return site.detail === '<' ? [less, equal || greater] : [greater, less || equal];
}

export async function mapCoverage(builds, search, folder) {
  const home = builds.make(join(folder, 'probed'), 'probe');
  for (const stage of Object.keys(STAGES)) {
    for await (const { verdict, tested } of search.runs(stage, home, join(folder, 'store'))) {
      console.error(`${verdict}: ${tested}`);
    }
    const marks = marksOf(home);
    const sites = builds.sites.map((site) => ({ ...site, branches: branchesOf(site, marks(site)) }));
    console.log(`Branches, calls and assignments that had run after ${stage}:`);
    for (const [area, some] of [...groupBy(sites, ({ area }) => area), ['all', sites]]) {
      const branches = some.flatMap(({ branches }) => branches);
      const reached = branches.filter(Boolean).length;
      console.log(
        `  ${area.padEnd(12)}${reached} of ${branches.length} (${Math.round((100 * reached) / branches.length)}%)`,
      );
    }
    const file = join(folder, `unreached-after-${stage}.txt`);
    writeFileSync(file, describeUnreached(sites));
    console.log(`  The rest are listed in ${file}.`);
  }
}

function describeUnreached(sites) {
  const lines = [...groupBy(sites, ({ method }) => method)].flatMap(([method, some]) => {
    if (some.every(({ branches }) => !branches.includes(1))) return `${method}: none of it\n`;
    const missed = some.filter(({ branches }) => branches.includes(0));
    const places = missed.map(({ line, branches }) => `${line}${branches.includes(1) ? '?' : ''}`);
    return missed.length > 0 ? `${method}: ${[...new Set(places)].join(' ')}\n` : [];
  });
  return `Lines that never ran. A question mark stands for a condition that always went one way.\n${lines.join('')}`;
}
