import type { JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import type { Budget } from '../budget.js';
import { countBelow } from '../collections.js';
import { show } from '../fingerprint.js';
import { checkLinearizability, type Effect, type Model } from '../linearizability/index.js';
import { foreignCall, misshapenCall, misshapenInput } from './calls.js';
import { badInitial, type Key, operationsOf } from './objects.js';

interface KvAction {
  key: Key | undefined;
  f: 'get' | 'put' | 'append';
  text: string;
}

const EFFECTS: Record<KvAction['f'], Effect> = { get: 'read', put: 'overwrite', append: 'update' };

/** Stands for every text that no get of the key begins with. They are all alike: no get fits until the next put. */
const NEVER_READ = null;

/** Strings by key, which are empty at first unless `initial` is given. */
export function checkKvAppend(calls: Iterable<JepsenCall>, budget: Budget, initial: unknown = ''): Findings {
  if (typeof initial !== 'string') throw badInitial(initial, 'a string');
  // Filled as the calls stream past, all of which they do before the search begins.
  const gets = new Map<Key | undefined, { texts: string[]; isSorted: boolean }>();

  const actionOf = (call: JepsenCall, key: Key | undefined): KvAction => {
    const { f, type, input } = call;
    if (f === 'put' || f === 'append') {
      if (typeof input === 'string') return { key, f, text: input };
      throw misshapenInput(call, 'a string');
    }
    if (f !== 'get') throw foreignCall(call, 'kv-append', 'get, put and append');
    if (type !== 'ok') return { key, f, text: '' };
    const text = call.value ?? '';
    if (typeof text !== 'string') throw misshapenCall(call, 'a string');
    if (!gets.has(key)) gets.set(key, { texts: [], isSorted: false });
    gets.get(key)?.texts.push(text);
    return { key, f, text };
  };

  // Without this, n concurrent appends would make n! states before a get told them apart.
  const beginsSomeGet = (key: Key | undefined, text: string): boolean => {
    const ofKey = gets.get(key);
    if (!ofKey) return false;
    if (!ofKey.isSorted) ofKey.texts.sort();
    ofKey.isSorted = true;
    return ofKey.texts[countBelow(ofKey.texts, text)]?.startsWith(text) ?? false;
  };

  const model: Model<string | typeof NEVER_READ, KvAction> = {
    initial,
    step(state, { key, f, text }) {
      if (f === 'get') return state === text ? state : undefined;
      if (f === 'put') return text;
      return state !== NEVER_READ && beginsSomeGet(key, state + text) ? state + text : NEVER_READ;
    },
    effect: ({ f }) => EFFECTS[f],
    key: ({ key }) => key,
    describeAction: ({ f, text }) => `${f} ${show(text)}`,
    describeState: (state) => (state === NEVER_READ ? 'a text that no get begins with' : show(state)),
  };
  return checkLinearizability(model, operationsOf({ actionOf }, calls), budget);
}
