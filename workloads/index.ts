import type { Workload } from '../systems/zookeeper/client/clients.js';
import { bank } from './bank.js';
import { compatibility } from './compatibility.js';
import { contract } from './contract.js';
import { edges } from './edges.js';
import { ephemeral } from './ephemeral.js';
import { listAppend } from './list-append.js';
import { lock } from './lock.js';
import { quota } from './quota.js';
import { races } from './races.js';
import { register } from './register.js';
import { sequence } from './sequence.js';
import { session } from './session.js';
import { set } from './set.js';
import { combine } from './support/combine.js';
import { tree } from './tree.js';
import { watch } from './watch.js';

const parts: Workload[] = [ephemeral, register, tree, set, sequence, bank, listAppend, session, watch, lock, edges];

const mixed = combine(
  {
    name: 'mixed',
    summary: 'every workload that the target can run but contract, quota, races and compatibility, at once',
  },
  parts,
);

const churn = combine(
  { name: 'churn', summary: 'tree and ephemeral at once: what a recovery must carry, from few connections' },
  [tree, ephemeral],
);

export const workloads: Workload[] = [mixed, ...parts, churn, contract, quota, races, compatibility];

export const DEFAULT_WORKLOAD = mixed.name;
