// Measures `zooquake check RUN` on a million requests, beside a process that only parses the same history.
// It needs GNU time. Making the run takes some minutes: `node bench/check-run/index.js RUN` measures one that you have.
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { goal } from '../support/figures.js';
import { CLI, measure, PARSE_ONLY } from '../support/measure.js';
import { scratchFolder } from '../support/scratch.js';

const RUN_OPTIONS = '--runtime simulation --workload mixed --nemesis all --rate 1000 --time-limit 7m --seed 1';

function makeRun() {
  console.log(`zooquake test ${RUN_OPTIONS}`);
  const args = [CLI, 'test', ...RUN_OPTIONS.split(' '), '--store', scratchFolder(), '--json'];
  return JSON.parse(execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'] })).run;
}

const run = process.argv[2] ?? makeRun();
const history = join(run, 'history.jsonl');
const parse = measure([process.execPath, PARSE_ONLY, history]);
const check = measure([process.execPath, CLI, 'check', run]);
if (check.verdict !== 'valid') throw new Error(`The check ended as "${check.verdict}".`);

const { ok, fail, info } = JSON.parse(readFileSync(join(run, 'result.json'), 'utf8')).operations;
console.log(`${ok + fail + info} requests, ${Math.round(statSync(history).size / 2 ** 20)} MB of history`);
console.log(`  parsing alone   ${parse.seconds.toFixed(1)} s, ${parse.mb.toFixed(0)} MB`);
console.log(`  check RUN       ${check.seconds.toFixed(1)} s, ${check.mb.toFixed(0)} MB`);
goal('check over parsing', check.seconds / parse.seconds, 'at most', 2);
goal('peak memory in MB', check.mb, 'at most', 400);
