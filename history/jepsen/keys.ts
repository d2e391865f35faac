import { isStep, type JepsenCall, UnfitCall } from './call.js';

/** Whether the values are Jepsen's `[key value]` tuples is decided by this many calls. */
const SAMPLE = 1000;

function isTuple(value: unknown): value is [key: unknown, value: unknown] {
  return Array.isArray(value) && value.length === 2;
}

/** No plain history has only such invocations: its reads have none, its cas is a pair of values, its steps are triples. */
function looksKeyed({ f, input }: JepsenCall): boolean {
  return isTuple(input) && !isStep(input[0]) && (f !== 'cas' || Array.isArray(input[1]));
}

function hasTuples(sample: JepsenCall[]): boolean {
  if (sample.length === 0 || !sample.every(looksKeyed)) return false;
  const reads = sample.filter(({ f }) => f === 'read');
  const isPlain = ({ f, input }: JepsenCall): boolean =>
    f === 'write' || (f === 'read' && (input as unknown[])[1] !== null);
  if (!reads[0] || !sample.every(isPlain)) return true;
  throw new UnfitCall(
    reads[0].invoked,
    'every value is a pair, which may be a key and its value or the value of one register.',
    'Say which, with --independent or --no-independent.',
  );
}

function unwrap(call: JepsenCall): JepsenCall {
  const { input, value, type } = call;
  const nextStep = 'If the values are not [key value] tuples, give --no-independent.';
  if (!isTuple(input)) throw new UnfitCall(call.invoked, 'its value is not a [key value] tuple.', nextStep);
  if (type === 'ok' && !(isTuple(value) && (typeof input[0] === 'object' || value[0] === input[0]))) {
    throw new UnfitCall(call.completed, 'its value is not a tuple with the key of its invocation.', nextStep);
  }
  return { ...call, key: input[0], input: input[1], value: type === 'ok' ? (value as unknown[])[1] : null };
}

/**
 * Gives each call its `key` if the history has keys, in a `:key` field or in tuples. Whether it has tuples is
 * guessed from the first calls, unless `independent` says.
 */
export function withKeys(
  calls: IterableIterator<JepsenCall>,
  independent?: boolean,
): { calls: Iterable<JepsenCall>; isKeyed: boolean } {
  const sample: JepsenCall[] = [];
  for (let next = calls.next(); !next.done && sample.push(next.value) < SAMPLE; ) next = calls.next();
  const hasKeyFields = sample[0]?.key !== undefined;
  const isTupled = independent ?? (!hasKeyFields && hasTuples(sample));
  const keyed = (call: JepsenCall): JepsenCall => {
    if (isTupled) return unwrap(call);
    if (hasKeyFields === (call.key !== undefined)) return call;
    throw new UnfitCall(
      call.invoked,
      'some operations have a :key and some have none.',
      'Give each operation its key.',
    );
  };
  function* all(): Generator<JepsenCall> {
    for (const part of [sample, calls]) for (const call of part) yield keyed(call);
  }
  return { calls: all(), isKeyed: isTupled || hasKeyFields };
}
