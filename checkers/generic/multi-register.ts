import { bestValue, isStep } from '../../history/jepsen/call.js';
import { fingerprint, type Identity, identityOf, showIdentity } from '../fingerprint.js';
import { expectInvokedSteps, misshapenCall } from './calls.js';
import { badInitial, type JepsenObject, type Key } from './objects.js';

type Registers = ReadonlyMap<string, Identity>;

interface Transaction {
  key: Key | undefined;
  steps: [f: 'read' | 'write', register: string, value: Identity][];
}

const STEP_NAMES = new Map<unknown, 'read' | 'write'>([
  ['r', 'read'],
  ['read', 'read'],
  ['w', 'write'],
  ['write', 'write'],
]);

/** Sorted, so that the same content is the same state. */
function registersOf(entries: Iterable<[string, Identity]>): Registers {
  return new Map([...new Map(entries)].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Several registers that transactions read and write atomically. Each is nil at first unless `initial` names it. */
export function multiRegister(initial: unknown = {}): JepsenObject<Registers, Transaction> {
  if (typeof initial !== 'object' || initial === null || Array.isArray(initial)) throw badInitial(initial, 'a map');
  return {
    model: {
      initial: registersOf(Object.entries(initial).map(([name, value]) => [name, identityOf(value)])),
      step(before, { steps }) {
        let state = before;
        for (const [f, name, value] of steps) {
          if (f === 'write')
            state = state.has(name) ? new Map(state).set(name, value) : registersOf([...state, [name, value]]);
          else if ((state.get(name) ?? null) !== value) return undefined;
        }
        return state;
      },
      effect: ({ steps }) => (steps.every(([f]) => f === 'read') ? 'read' : 'update'),
      key: ({ key }) => key,
      describeAction: ({ steps }) =>
        `[${steps.map(([f, name, value]) => `${f} ${name} ${showIdentity(value)}`).join(', ')}]`,
      describeState: (state) =>
        `{${Array.from(state, ([name, value]) => `${name} ${showIdentity(value)}`).join(', ')}}`,
    },
    actionOf(call, key) {
      const steps = bestValue(call);
      if (!Array.isArray(steps) || !steps.every((step) => isStep(step) && STEP_NAMES.has(step[0]))) {
        throw misshapenCall(call, 'a list of [:read register value] and [:write register value]');
      }
      expectInvokedSteps(call);
      const all: Transaction['steps'] = steps.map(([f, name, value = null]) => [
        STEP_NAMES.get(f) as 'read' | 'write',
        typeof name === 'string' ? name : fingerprint(name),
        identityOf(value),
      ]);
      return { key, steps: call.type === 'ok' ? all : all.filter(([f]) => f === 'write') };
    },
  };
}
