// A simulated `mixed` run of 40 minutes beside one of 4: its peak memory, and its time. It needs GNU time.
import { goal } from '../support/figures.js';
import { CLI, measure } from '../support/measure.js';
import { scratchFolder } from '../support/scratch.js';

const OPTIONS = '--runtime simulation --workload mixed --nemesis all --seed 1'.split(' ');

const [short, long] = [4, 40].map((minutes) => {
  const command = [
    process.execPath,
    CLI,
    'test',
    ...OPTIONS,
    '--time-limit',
    `${minutes}m`,
    '--store',
    scratchFolder(),
  ];
  const run = measure(command, 3600);
  if (run.verdict !== 'valid') throw new Error(`The run of ${minutes} minutes ended as "${run.verdict}".`);
  console.log(`${minutes} minutes: ${run.seconds.toFixed(1)} s, ${run.mb.toFixed(0)} MB`);
  return run;
});
goal('peak memory, 40 minutes over 4', long.mb / short.mb, 'at most', 1.5);
goal('peak memory at 40 minutes, in MB', long.mb, 'at most', 600);
goal('time, 40 minutes over 4', long.seconds / short.seconds, 'at most', 12);
