const register = {
  initial: 0,
  step(state, [f, a, b]) {
    if (f === 'write') return a;
    if (state !== a) return undefined;
    return f === 'cas' ? b : state;
  },
};

function callRegister(state, random) {
  const [a, b] = [random.below(3), random.below(3)];
  return random.pick([
    ['read', state],
    ['read', state],
    ['write', a],
    ['cas', a, b],
    ['cas', state, b],
  ]);
}

const effect = ([f]) => ({ read: 'read', write: 'overwrite' })[f] ?? 'update';

/** Models that switch the prunings on and off, each with a way to make a call that suits a state. */
export const OBJECTS = {
  'register with no effects declared': { model: register, call: callRegister },
  'register with eager reads': {
    model: { ...register, effect: ([f]) => (f === 'read' ? 'read' : 'update') },
    call: callRegister,
  },
  'register with hidden overwrites': { model: { ...register, effect }, call: callRegister },
  'register with refusals': {
    model: { ...register, effect, refuses: (state, [, expected]) => state !== expected },
    call: callRegister,
  },
  'versioned register': {
    model: {
      initial: { value: 0, version: 0 },
      step({ value, version }, [f, a, b]) {
        if (f === 'read') return value === a && version === b ? { value, version } : undefined;
        return f === 'set' || version === b ? { value: a, version: version + 1 } : undefined;
      },
      effect,
    },
    call: ({ value, version }, random) =>
      random.pick([
        ['read', value, version],
        ['set', random.below(3)],
        ['cas', random.below(3), version],
      ]),
  },
  'string with appends': {
    model: {
      initial: '',
      step: (state, [f, text]) => ({ write: text, append: state + text, read: state === text ? state : undefined })[f],
      effect,
    },
    call: (state, random) =>
      random.pick([
        ['read', state],
        ['read', state],
        ['append', 'a'],
        ['append', 'b'],
        ['write', 'a'],
      ]),
  },
  queue: {
    model: {
      initial: [],
      step: (state, [f, item]) => (f === 'push' ? [...state, item] : state[0] === item ? state.slice(1) : undefined),
    },
    call: (state, random) => (state.length > 0 && random.chance(0.5) ? ['pop', state[0]] : ['push', random.below(2)]),
  },
};

/** A history of an object that now and then answers from an earlier state, or applies a call that it never answers. */
export function randomOperations({ model, call }, random, length) {
  const states = [model.initial];
  const spread = 1 + random.below(8);
  const timeouts = random.pick([0, 0.2, 0.5]);
  return Array.from({ length }, (_, index) => {
    const state = random.chance(0.3) ? random.pick(states) : states.at(-1);
    const action = call(state, random);
    const after = model.step(state, action);
    const type = random.chance(timeouts) ? 'info' : after === undefined ? 'fail' : 'ok';
    if (after !== undefined && (type === 'ok' || random.chance(0.6))) states.push(after);
    const invoked = 2 * index - random.below(type === 'info' ? 4 * spread : spread);
    return { process: index, type, action, invoked, completed: 2 * index + random.below(spread) };
  });
}
