import type { Workload } from '../harness/workload.js';
import { ephemeral } from './ephemeral.js';
import { register } from './register.js';

export const workloads: Workload[] = [ephemeral, register];

export const DEFAULT_WORKLOAD = ephemeral.name;
