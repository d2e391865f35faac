import fc from 'fast-check';

const AWKWARD_INTS = [0, 1, -1, -2, 255, 2 ** 20, 2 ** 31 - 1, -(2 ** 31)];

const edit = fc.oneof(
  fc.nat(255).map((byte) => (bytes, at) => bytes.fill(byte, at, at + 1)),
  fc.constantFrom(...AWKWARD_INTS).map((int) => (bytes, at) => {
    if (at + 4 <= bytes.length) bytes.writeInt32BE(int, at);
    return bytes;
  }),
  fc.constant((bytes, at) => bytes.subarray(0, at)),
  fc
    .uint8Array({ maxLength: 8 })
    .map((extra) => (bytes, at) => Buffer.concat([bytes.subarray(0, at), extra, bytes.subarray(at)])),
);

/** Well-formed bytes with a few edits, which get much further into a reader than noise does. */
export const mutated = (wellFormed) =>
  fc
    .tuple(wellFormed, fc.array(fc.tuple(edit, fc.noBias(fc.nat())), { minLength: 1, maxLength: 3 }))
    .map(([original, edits]) =>
      edits.reduce(
        (bytes, [apply, at]) => (bytes.length > 0 ? apply(bytes, at % bytes.length) : bytes),
        Buffer.from(original),
      ),
    );
