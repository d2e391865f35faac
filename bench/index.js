// `npm run bench [NAME...]` runs the benchmarks one after another, so that none disturbs another's figures.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const entryOf = (name) => join(import.meta.dirname, name, 'index.js');
const all = readdirSync(import.meta.dirname).filter((name) => existsSync(entryOf(name)));
const asked = process.argv.slice(2);

for (const name of asked.length > 0 ? asked : all) {
  if (!all.includes(name)) {
    console.error(`There is no benchmark "${name}". There are: ${all.join(', ')}.`);
    process.exit(254);
  }
  console.log(`\n# ${name}\n`);
  if (spawnSync(process.execPath, [entryOf(name)], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
