import type { JepsenCall } from '../history/jepsen/call.js';
import type { Findings } from '../history/result.js';
import type { Budget } from './budget.js';
import type { Consistency } from './elle/index.js';
import type { JepsenObject, Key } from './generic/objects.js';

/** The settings that only some models take. A model lists its own in `settings`. */
export interface ModelSettings {
  consistency?: readonly Consistency[];
  initial?: unknown;
  total?: number;
  allowNegative?: boolean;
  finalReads?: boolean;
  sequentialKeys?: boolean;
  linearizableKeys?: boolean;
}

export type ModelFindings = Findings & { ruledOut?: Consistency[] };

export type ModelCheck = (
  calls: Iterable<JepsenCall>,
  options: ModelSettings & { budget: Budget; completionsOnly?: boolean },
) => ModelFindings;

/** A way to judge a history in Jepsen's terms. */
export interface NamedModel {
  name: string;
  summary: string;
  settings: (keyof ModelSettings)[];
  /** Whether its check keeps the calls of different keys apart by itself. */
  partitions: boolean;
  /** Whether it can judge a history with no invocations, which says nothing of real time. */
  takesCompletionsOnly?: true;
  /** Whether a call that succeeded shows anything of the state. A history with no such call cannot be wrong. */
  observes(call: JepsenCall): boolean;
  /** Start-up counts for a short history, so only the checker that is asked for is loaded. */
  load(): Promise<ModelCheck>;
}

async function linearizable<State, Action extends { key?: Key }>(
  objectFor: (initial: unknown) => JepsenObject<State, Action>,
): Promise<ModelCheck> {
  const [{ checkLinearizability }, { operationsOf }] = await Promise.all([
    import('./linearizability/index.js'),
    import('./generic/objects.js'),
  ]);
  return (calls, { initial, budget }) => {
    const object = objectFor(initial);
    return checkLinearizability(object.model, operationsOf(object, calls), budget);
  };
}

const isRead = ({ f }: JepsenCall): boolean => f === 'read';
const hasReadStep = ({ value }: JepsenCall): boolean =>
  Array.isArray(value) && value.some((step) => step?.[0] === 'r' || step?.[0] === 'read');

export const models: NamedModel[] = [
  {
    name: 'register',
    observes: isRead,
    summary: 'read and write of one value are linearizable',
    settings: ['initial'],
    partitions: true,
    load: async () => {
      const { register } = await import('./generic/register.js');
      return linearizable((initial) => register(false, initial));
    },
  },
  {
    name: 'cas-register',
    observes: ({ f }) => f !== 'write',
    summary: 'read, write and cas of one value are linearizable',
    settings: ['initial'],
    partitions: true,
    load: async () => {
      const { register } = await import('./generic/register.js');
      return linearizable((initial) => register(true, initial));
    },
  },
  {
    name: 'multi-register',
    observes: hasReadStep,
    summary: 'transactions of reads and writes over several registers are linearizable',
    settings: ['initial'],
    partitions: true,
    load: async () => linearizable((await import('./generic/multi-register.js')).multiRegister),
  },
  {
    name: 'kv-append',
    observes: ({ f }) => f === 'get',
    summary: 'get, put and append of strings are linearizable, key by key',
    settings: ['initial'],
    partitions: true,
    load: async () => {
      const { checkKvAppend } = await import('./generic/kv-append.js');
      return (calls, { budget, initial }) => checkKvAppend(calls, budget, initial);
    },
  },
  {
    name: 'mutex',
    observes: ({ f }) => f === 'acquire',
    summary: 'acquire and release of a lock are linearizable',
    settings: [],
    partitions: true,
    load: async () => {
      const { mutex } = await import('./generic/mutex.js');
      return linearizable(() => mutex);
    },
  },
  {
    name: 'set',
    observes: isRead,
    summary: 'the last read holds every acknowledged add, and no read holds what was not added',
    settings: [],
    partitions: false,
    load: async () => (await import('./generic/set.js')).checkSet,
  },
  {
    name: 'counter',
    observes: isRead,
    summary: 'every read lies between the adds that were acknowledged and those that were attempted',
    settings: ['finalReads'],
    partitions: false,
    load: async () => (await import('./generic/counter.js')).checkCounter,
  },
  {
    name: 'bank',
    observes: isRead,
    summary: 'every read of all accounts finds the same total, and no negative balance',
    settings: ['total', 'allowNegative'],
    takesCompletionsOnly: true,
    partitions: false,
    load: async () => (await import('./generic/bank.js')).checkBank,
  },
  {
    name: 'list-append',
    observes: hasReadStep,
    summary: 'transactions of appends and reads of lists satisfy a consistency model',
    settings: ['consistency'],
    takesCompletionsOnly: true,
    partitions: false,
    load: async () => (await import('./elle/index.js')).checkListAppend,
  },
  {
    name: 'rw-register',
    observes: hasReadStep,
    summary: 'transactions of writes and reads of registers satisfy a consistency model',
    settings: ['consistency', 'sequentialKeys', 'linearizableKeys'],
    takesCompletionsOnly: true,
    partitions: false,
    load: async () => (await import('./elle/index.js')).checkRwRegister,
  },
];
