import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import type { Scenario } from '../support/scenario.js';
import curator621 from './curator-621.js';
import curator690 from './curator-690.js';
import curator696 from './curator-696.js';
import curator724 from './curator-724.js';
import kazoo649 from './kazoo-649.js';
import zookeeper706 from './zookeeper-706.js';
import zookeeper2184 from './zookeeper-2184.js';
import zookeeper4921 from './zookeeper-4921.js';

/** The bugs of client libraries. An audit of a server leaves them out. */
export const clientScenarios: Scenario[] = [
  curator621,
  curator690,
  curator696,
  curator724,
  kazoo649,
  zookeeper706,
  zookeeper2184,
  zookeeper4921,
];

/** Those of the library of `client`, whatever its version. */
export function scenariosOf(client: string): Scenario[] {
  const { library } = parseClient(client);
  return clientScenarios.filter(({ affected }) => parseClient(affected.client as string).library === library);
}
