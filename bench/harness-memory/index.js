// The harness's memory over ten minutes of the default test: `mixed` on our own server, under faults.
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { goal } from '../support/figures.js';
import { whileRecording } from '../support/recording.js';

const MINUTES = 10;
const SAMPLES_A_MINUTE = 5;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

/** The minute's median sample, in MB. */
async function watchOneMinute() {
  const samples = [];
  while (samples.length < SAMPLES_A_MINUTE) {
    await sleep(60_000 / SAMPLES_A_MINUTE);
    collectGarbage();
    const { heapUsed, external, rss } = process.memoryUsage();
    samples.push({ live: (heapUsed + external) / 2 ** 20, resident: rss / 2 ** 20 });
  }
  return samples.sort((a, b) => a.live - b.live)[SAMPLES_A_MINUTE >> 1];
}

await whileRecording({}, async (answered) => {
  const minutes = [];
  for (let minute = 1; minute <= MINUTES; minute++) {
    const { live, resident } = await watchOneMinute();
    console.log(
      `minute ${minute}: ${live.toFixed(1)} MB live, ${resident.toFixed(0)} MB resident, ${answered()} requests`,
    );
    minutes.push(live);
  }
  // In the first minute, code is still being compiled.
  goal(`live memory, minute ${MINUTES} over minute 2`, minutes.at(-1) / minutes[1], 'at most', 1.1);
});
