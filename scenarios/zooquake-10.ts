import { defineScenario } from './support/scenario.js';
import { SMALL_PADDING_SETTINGS, writePastPadding } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-10',
  title: 'With a small preAllocSize, padding the log overwrites a byte of a write',
  account:
    'A server pads its log by writing a zero at the new end. Since ZOOKEEPER-4714 it works that end out from the position ' +
    'of its last flush, and not from what it has written since. When one batch is larger than preAllocSize, the zero can ' +
    'fall into it. The write is acknowledged, and the next start fails on its checksum. A batch seldom reaches the ' +
    'default of 64 MB. We know of no upstream ticket.',
  anomaly: 'failed-restart',
  nodes: 1,
  // Writes that are sent together are then flushed together.
  settings: { ...SMALL_PADDING_SETTINGS, flushDelay: '50' },
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.8.6' },
  cameIn: ['3.9.0'],
  explains: (finding, trace) => trace.failsOnChecksumOfLargeWrite(finding),
  run: writePastPadding,
});
