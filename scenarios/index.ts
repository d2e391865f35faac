import type { Scenario } from '../harness/scenario.js';
import zookeeper1118 from './zookeeper-1118.js';
import zookeeper1496 from './zookeeper-1496.js';

export const scenarios: Scenario[] = [zookeeper1118, zookeeper1496];
