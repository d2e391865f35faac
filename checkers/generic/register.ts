import { argumentOf } from '../../history/jepsen/call.js';
import { type Identity, identityOf, showIdentity } from '../fingerprint.js';
import type { Effect } from '../linearizability/index.js';
import { foreignCall, misshapenInput } from './calls.js';
import type { JepsenObject, Key } from './objects.js';

interface RegisterAction {
  key: Key | undefined;
  f: 'read' | 'write' | 'cas';
  /** What a read returned, or what a cas expects. */
  found: Identity;
  written: Identity;
}

const EFFECTS: Record<RegisterAction['f'], Effect> = { read: 'read', write: 'overwrite', cas: 'update' };

/** One value, which is nil at first unless `initial` is given. A read of nil is an observation like any other. */
export function register(hasCas: boolean, initial: unknown = null): JepsenObject<Identity, RegisterAction> {
  return {
    model: {
      initial: identityOf(initial),
      step(state, { f, found, written }) {
        if (f !== 'write' && state !== found) return undefined;
        return f === 'read' ? state : written;
      },
      effect: ({ f }) => EFFECTS[f],
      key: ({ key }) => key,
      describeAction({ f, found, written }) {
        if (f === 'cas') return `cas ${showIdentity(found)} → ${showIdentity(written)}`;
        return `${f} ${showIdentity(f === 'read' ? found : written)}`;
      },
      describeState: showIdentity,
    },
    actionOf(call, key) {
      const { f } = call;
      const input = argumentOf(call);
      if (f === 'read') return { key, f: 'read', found: identityOf(call.value), written: null };
      if (f === 'write') return { key, f: 'write', found: null, written: identityOf(input) };
      if (f !== 'cas' || !hasCas) {
        throw hasCas
          ? foreignCall(call, 'a cas-register', 'read, write and cas')
          : foreignCall(call, 'a register', 'read and write');
      }
      if (!Array.isArray(input) || input.length !== 2) throw misshapenInput(call, '[expected new]');
      return { key, f: 'cas', found: identityOf(input[0]), written: identityOf(input[1]) };
    },
  };
}
