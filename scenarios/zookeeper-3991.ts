import { LATE_NAME_SETTINGS, restartBeforeItsName } from './support/addresses.js';
import { defineScenario } from './support/scenario.js';

/** Peers hang up on a lower id and dial it back, so this node cannot vote unless it listens. */
const LATE = 1;

export default defineScenario({
  id: 'ZOOKEEPER-3991',
  title: 'A server that started before its name resolved never joins',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-3991',
  account:
    'A server that cannot bind its election port tries again, but with the same unresolved address, and so fails ' +
    'even after its name has appeared. Its peers cannot dial it, and it never learns who leads.',
  anomaly: 'no-recovery',
  needs: ['addresses', 'bind-retry'],
  settings: LATE_NAME_SETTINGS,
  affected: { zookeeper: '3.6.2' },
  control: { zookeeper: '3.6.3' },
  fixedIn: ['3.6.3', '3.7.0'],

  explains: ({ type, evidence }) =>
    type === 'no-recovery' &&
    evidence?.kind === 'log' &&
    /Exception while listening.*\n.*Unresolved address/.test(evidence.lines.slice(-40).join('\n')),

  run: (stage) => restartBeforeItsName(stage, LATE),
});
