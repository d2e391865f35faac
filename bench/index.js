// `npm run bench [NAME...]` runs the benchmarks one after another, so that none disturbs another's figures.
// Options after the names go to each of them: `npm run bench -- regressions --seed 2`.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const entryOf = (name) => join(import.meta.dirname, name, 'index.js');
const all = readdirSync(import.meta.dirname).filter((name) => existsSync(entryOf(name)));
/** It takes hours. */
const ONLY_BY_NAME = ['regressions'];
const words = process.argv.slice(2);
const firstOption = words.findIndex((word) => word.startsWith('-'));
const asked = firstOption < 0 ? words : words.slice(0, firstOption);

for (const name of asked.length > 0 ? asked : all.filter((each) => !ONLY_BY_NAME.includes(each))) {
  if (!all.includes(name)) {
    console.error(`There is no benchmark "${name}". There are: ${all.join(', ')}.`);
    process.exit(254);
  }
  console.log(`\n# ${name}\n`);
  if (spawnSync(process.execPath, [entryOf(name), ...words.slice(asked.length)], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}
