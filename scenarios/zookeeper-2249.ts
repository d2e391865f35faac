import { defineScenario } from './support/scenario.js';
import { SMALL_PADDING_SETTINGS, writePastPadding } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2249',
  title: 'A write that is larger than preAllocSize is overwritten by padding',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2249',
  account:
    'A server pads its log by writing a zero one preAllocSize past the old end. After a write that is larger than that, ' +
    'the zero falls into the write, and the next start fails on its checksum.',
  anomaly: 'failed-restart',
  nodes: 1,
  settings: SMALL_PADDING_SETTINGS,
  affected: { zookeeper: '3.4.11' },
  control: { zookeeper: '3.4.12' },
  fixedIn: ['3.4.12', '3.5.4'],
  explains: (finding, trace) => trace.failsOnChecksumOfLargeWrite(finding),
  run: writePastPadding,
});
