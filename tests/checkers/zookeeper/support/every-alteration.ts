// Every way to falsify one field of what a server said, or to drop or repeat one thing that it sent.
const ERRORS = ['NoNode', 'NodeExists', 'BadVersion', 'NotEmpty', 'NoAuth', 'NoChildrenForEphemerals'];
const ODD_ERRORS = [
  'BadArguments',
  'DataInconsistency',
  'MarshallingError',
  'Unimplemented',
  'InvalidACL',
  'SessionMoved',
  'SessionExpired',
  'Throttled',
];
const EVENT_TYPES = ['NodeCreated', 'NodeDeleted', 'NodeDataChanged', 'NodeChildrenChanged'];
/** What a reply adds to the arguments of its request. */
const ANSWERS = {
  connect: ['session', 'grantedMs'],
  create: ['created'],
  getData: ['data', 'stat'],
  getChildren: ['children', 'stat'],
  getAcl: ['acl', 'stat'],
  exists: ['stat'],
  setData: ['stat'],
  setAcl: ['stat'],
  multi: ['results'],
  multiRead: ['results'],
};

const shifted = (id, by) => `0x${BigInt.asUintN(63, BigInt(id) + BigInt(by)).toString(16)}`;

/** Gives each altered copy of a value, with the name of the field. A list is altered at one place. */
function* variantsOf(value, name, random) {
  if (Array.isArray(value)) {
    if (value.length === 0) return;
    const at = random.integer(0, value.length - 1);
    // A multi with a result too few never gets past the client.
    if (!name.endsWith('results')) yield [`${name} lacks one`, value.toSpliced(at, 1)];
    for (const [field, item] of variantsOf(value[at], name, random)) yield [field, value.with(at, item)];
  } else if (typeof value === 'object') {
    for (const [key, inner] of Object.entries(value)) {
      for (const [field, other] of variantsOf(inner, `${name}.${key}`, random))
        yield [field, { ...value, [key]: other }];
    }
  } else if (typeof value === 'number') yield [name, value + random.pick([1, -1, 77])];
  else if (/^0x[\da-f]+$/.test(value)) yield [name, shifted(value, random.pick([1, -1, 2 ** 20]))];
  else if (typeof value === 'string') yield [name, `${value}!`];
}

const argumentsOf = ({ f, value }) =>
  Object.fromEntries(Object.entries(value).filter(([key]) => !ANSWERS[f]?.includes(key)));

function* ofReply(event, random) {
  const { f, type, value, zxid, error, culprit } = event;
  const refused = (code) => ({
    ...event,
    type: 'fail',
    error: code,
    value: argumentsOf(event),
    culprit: f === 'multi' ? (culprit ?? 0) : undefined,
  });
  if (zxid) {
    yield [`${f} zxid, far ahead`, { ...event, zxid: shifted(zxid, 2 ** 20) }];
    yield [`${f} zxid, by one`, { ...event, zxid: shifted(zxid, random.pick([1, -1])) }];
    yield [`${f} zxid, missing`, { ...event, zxid: undefined }];
  }
  if (f !== 'connect') {
    for (const codes of [ERRORS, ODD_ERRORS]) {
      const code = random.pick(codes.filter((each) => each !== error));
      yield [
        `${f} ${type === 'ok' ? 'refused' : 'refused otherwise'}, ${codes === ERRORS ? 'for its state' : 'oddly'}`,
        refused(code),
      ];
    }
  }
  if (type === 'ok') {
    for (const key of ANSWERS[f] ?? []) {
      for (const [field, other] of variantsOf(value[key], `${f} ${key}`, random))
        yield [field, { ...event, value: { ...value, [key]: other } }];
    }
    return;
  }
  const success = { ...event, type: 'ok', error: undefined, culprit: undefined };
  if (f === 'delete') yield ['delete succeeds', success];
  if (f === 'create') yield ['create succeeds', { ...success, value: { ...value, created: value.path } }];
  if (f === 'connect')
    yield ['connect succeeds', { ...success, value: { ...value, session: value.resume, grantedMs: value.timeoutMs } }];
  if (culprit !== undefined && value.steps.length > 1)
    yield ['multi culprit', { ...event, culprit: (culprit + 1) % value.steps.length }];
}

/** The alterations of one event, as `[kind, the events that take its place]`. */
export function* alterationsOf(event, random) {
  const withValue = (change) => ({ ...event, value: { ...event.value, ...change } });
  if (event.kind === 'request') {
    if (event.type === 'ok' || (event.type === 'fail' && event.error !== 'NotSent')) {
      for (const [kind, altered] of ofReply(event, random)) yield [kind, [altered]];
    }
  } else if (event.f === 'watch') {
    yield ['event dropped', []];
    yield ['event repeated', [event, event]];
    yield ['event type', [withValue({ event: random.pick(EVENT_TYPES.filter((type) => type !== event.value.event)) })]];
    yield ['event path', [withValue({ path: `${event.value.path}!` })]];
    yield ['event zxid', [withValue({ zxid: '0x7ffffff00000001' })]];
  } else if (event.f === 'replica' && event.value.atRest) {
    const { entries } = event.value;
    for (const [kind, other] of variantsOf(entries, 'replica entry', random))
      yield [kind, [withValue({ entries: other })]];
  }
}

/** The history with these events in the place of one, numbered as a recorder would have. */
export function replaced(events, at, others) {
  if (others.length === 1) return events.with(at, others[0]);
  const moved = (index) => (index > at ? index + others.length - 1 : index);
  return events.toSpliced(at, 1, ...others).map((event, index) => ({
    ...event,
    index,
    ...(event.call !== undefined && { call: moved(event.call) }),
    ...(event.f === 'replica' && { value: { ...event.value, after: moved(event.value.after) } }),
  }));
}

/** The same false fact in each reading of a round, so that comparing the replicas shows nothing. */
export function inEveryReplica(events, altered) {
  const isOfRound = ({ f, value }) => f === 'replica' && value.round === altered.value.round;
  return events.map((event) =>
    isOfRound(event) ? { ...event, value: { ...event.value, entries: altered.value.entries } } : event,
  );
}

/** Up to `each` alterations of every kind that the history allows. */
export function sampleAlterations(events, random, each) {
  const kinds = new Map();
  for (const event of random.shuffled(events)) {
    for (const [kind, others] of alterationsOf(event, random)) {
      const add = (name, history) => {
        if (!kinds.has(name)) kinds.set(name, []);
        if (kinds.get(name).length < each) kinds.get(name).push({ kind: name, event, altered: others[0], history });
      };
      add(kind, () => replaced(events, event.index, others));
      if (event.f === 'replica') add(kind.replace('replica', 'every replica'), () => inEveryReplica(events, others[0]));
    }
  }
  return [...kinds.values()].flat();
}
