// How many episodes a hunt lands for each minute of CPU, that of its servers included.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { goal } from '../support/figures.js';

const GOAL_RATIO = 3;
const TICKS_PER_SECOND = 100;

/** What the ended children of this process have used, with their own. */
function cpuSecondsOfChildren() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

async function paceOf(search, home, store) {
  const before = cpuSecondsOfChildren();
  let episodes = 0;
  for await (const { run } of search.runs('hunt', home, store)) {
    const faults = readFileSync(join(run, 'history.jsonl'), 'utf8').match(/^.{0,50}"kind":"fault".*/gm) ?? [];
    episodes += faults
      .map((line) => JSON.parse(line))
      .filter(({ f, type }) => f === 'protocol' && type === 'ok').length;
  }
  const seconds = cpuSecondsOfChildren() - before;
  console.log(`${search.cli}: ${episodes} episodes in ${Math.round(seconds)} s of CPU`);
  return episodes / seconds;
}

export async function comparePace(ours, theirs, home, store) {
  const ratio = (await paceOf(ours, home, store)) / (await paceOf(theirs, home, store));
  goal('episodes for each CPU-minute, over those of the other checkout', ratio, 'at least', GOAL_RATIO);
}
