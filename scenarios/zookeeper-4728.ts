import { notesOf } from '../history/history.js';
import { LATE_NAME_SETTINGS, restartBeforeItsName } from './support/addresses.js';
import { defineScenario } from './support/scenario.js';

/** Of nodes with the same data, the highest id wins every election. */
const LATE = 2;

export default defineScenario({
  id: 'ZOOKEEPER-4728',
  title: 'A server that started before its name resolved wins every election, and cannot lead',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4728',
  account:
    'A server resolves its own name once, as it starts, and keeps a failure for good. When it ' +
    'is elected, it cannot bind its quorum port, gives up, and is elected again, so the ensemble has no leader.',
  anomaly: 'no-recovery',
  needs: ['addresses', 'bind-retry'],
  // Like three with one down. Two sound servers would now and then elect one of themselves, and end the outage.
  nodes: 2,
  settings: LATE_NAME_SETTINGS,
  affected: { zookeeper: '3.9.1' },
  control: { zookeeper: '3.9.2' },
  fixedIn: ['3.8.4', '3.9.2'],

  explains: ({ type }, trace) =>
    // One such server keeps every node from recovering.
    type === 'no-recovery' &&
    notesOf(trace.history, 'recovery').some(({ value }) =>
      value.log?.some((line) => /Couldn't bind to \S*<unresolved>/.test(line)),
    ),

  run: (stage) => restartBeforeItsName(stage, LATE),
});
