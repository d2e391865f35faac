import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { median, report } from '../server/sides.js';
import { whileRecording } from './recording.js';

const MINUTES = 10;
const SAMPLES_A_MINUTE = 5;

/** The default test: `mixed` on our own server, under faults. The first minute, which compiles code, does not count. */
export function memory() {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  return whileRecording({}, async (answered) => {
    const minutes = [];
    for (let minute = 1; minute <= MINUTES; minute++) {
      const samples = [];
      while (samples.length < SAMPLES_A_MINUTE) {
        await sleep(60_000 / SAMPLES_A_MINUTE);
        collectGarbage();
        const { heapUsed, external, rss } = process.memoryUsage();
        samples.push({ live: (heapUsed + external) / 2 ** 20, resident: rss / 2 ** 20 });
      }
      const [live, resident] = ['live', 'resident'].map((kind) => median(samples.map((sample) => sample[kind])));
      console.log(
        `minute ${minute}: ${live.toFixed(1)} MB live, ${resident.toFixed(0)} MB resident, ${answered()} requests`,
      );
      minutes.push(live);
    }
    const ratio = minutes.at(-1) / minutes[1];
    report(`live memory, minute ${MINUTES} to minute 2`, `ratio ${ratio.toFixed(2)}`, 'at most 1.1', ratio <= 1.1);
  });
}
