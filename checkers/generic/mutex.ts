import { foreignCall } from './calls.js';
import type { JepsenObject, Key } from './objects.js';

/** A lock that is free at first. As in Knossos, it does not matter who releases it. */
export const mutex: JepsenObject<'free' | 'held', { key: Key | undefined; f: 'acquire' | 'release' }> = {
  model: {
    initial: 'free',
    step(state, { f }) {
      if (f === 'acquire') return state === 'free' ? 'held' : undefined;
      return state === 'held' ? 'free' : undefined;
    },
    key: ({ key }) => key,
    describeAction: ({ f }) => f,
    describeState: (state) => state,
  },
  actionOf(call, key) {
    if (call.f === 'acquire' || call.f === 'release') return { key, f: call.f };
    throw foreignCall(call, 'a mutex', 'acquire and release');
  },
};
