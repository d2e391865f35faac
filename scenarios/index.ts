import opensaf535 from './opensaf-535.js';
import type { Scenario } from './support/scenario.js';
import zookeeper1118 from './zookeeper-1118.js';
import zookeeper1208 from './zookeeper-1208.js';
import zookeeper1366 from './zookeeper-1366.js';
import zookeeper1489 from './zookeeper-1489.js';
import zookeeper1496 from './zookeeper-1496.js';
import zookeeper1506 from './zookeeper-1506.js';
import zookeeper1549 from './zookeeper-1549.js';
import zookeeper1667 from './zookeeper-1667.js';
import zookeeper1675 from './zookeeper-1675.js';
import zookeeper2099 from './zookeeper-2099.js';
import zookeeper2249 from './zookeeper-2249.js';
import zookeeper2307 from './zookeeper-2307.js';
import zookeeper2332 from './zookeeper-2332.js';
import zookeeper2355 from './zookeeper-2355.js';
import zookeeper2845 from './zookeeper-2845.js';
import zookeeper2872 from './zookeeper-2872.js';
import zookeeper2886 from './zookeeper-2886.js';
import zookeeper3145 from './zookeeper-3145.js';
import zookeeper3306 from './zookeeper-3306.js';
import zookeeper3911 from './zookeeper-3911.js';
import zookeeper3991 from './zookeeper-3991.js';
import zookeeper4269 from './zookeeper-4269.js';
import zookeeper4306 from './zookeeper-4306.js';
import zookeeper4409 from './zookeeper-4409.js';
import zookeeper4466 from './zookeeper-4466.js';
import zookeeper4643 from './zookeeper-4643.js';
import zookeeper4728 from './zookeeper-4728.js';
import zookeeper4785 from './zookeeper-4785.js';
import zookeeper4846 from './zookeeper-4846.js';
import zookeeper4882 from './zookeeper-4882.js';
import zookeeper4925 from './zookeeper-4925.js';
import zookeeper5088 from './zookeeper-5088.js';
import zooquake1 from './zooquake-1.js';
import zooquake2 from './zooquake-2.js';
import zooquake3 from './zooquake-3.js';
import zooquake4 from './zooquake-4.js';
import zooquake5 from './zooquake-5.js';
import zooquake6 from './zooquake-6.js';
import zooquake7 from './zooquake-7.js';
import zooquake8 from './zooquake-8.js';
import zooquake9 from './zooquake-9.js';
import zooquake10 from './zooquake-10.js';
import zooquake11 from './zooquake-11.js';
import zooquake12 from './zooquake-12.js';
import zooquake13 from './zooquake-13.js';
import zooquake14 from './zooquake-14.js';
import zooquake15 from './zooquake-15.js';

export const scenarios: Scenario[] = [
  zookeeper1118,
  zookeeper1208,
  zookeeper1366,
  zookeeper1489,
  zookeeper1496,
  zookeeper1506,
  zookeeper1549,
  zookeeper1667,
  zookeeper1675,
  zookeeper2099,
  zookeeper2249,
  zookeeper2307,
  zookeeper2332,
  zookeeper2355,
  zookeeper2845,
  zookeeper2872,
  zookeeper2886,
  zookeeper3145,
  zookeeper3306,
  zookeeper3911,
  zookeeper3991,
  zookeeper4269,
  zookeeper4306,
  zookeeper4409,
  zookeeper4466,
  zookeeper4643,
  zookeeper4728,
  zookeeper4785,
  zookeeper4846,
  zookeeper4882,
  zookeeper4925,
  zookeeper5088,
  zooquake1,
  zooquake2,
  zooquake3,
  zooquake4,
  zooquake5,
  zooquake6,
  zooquake7,
  zooquake8,
  zooquake9,
  zooquake10,
  zooquake11,
  zooquake12,
  zooquake13,
  zooquake14,
  zooquake15,
  opensaf535,
];
