/** A text that is equal for two values exactly when their contents are. Throws a TypeError unless they are plain data. */
export function fingerprint(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'function' && typeof value !== 'symbol') {
    if (typeof value !== 'object' || value === null) return String(value);
    if (Array.isArray(value)) return `[${value.map(fingerprint).join(', ')}]`;
    if (value instanceof Set) return `Set{${Array.from(value, fingerprint).join(', ')}}`;
    if (value instanceof Map) return `Map{${Array.from(value, fingerprint).join(', ')}}`;
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Object.prototype || prototype === null) {
      const fields = Object.entries(value).map(([name, field]) => `${JSON.stringify(name)}: ${fingerprint(field)}`);
      return `{${fields.sort().join(', ')}}`;
    }
  }
  // Its content may be hidden from us, and two states taken for one would give a wrong verdict.
  throw new TypeError(
    `A ${(value as object).constructor.name} is not plain data, so it cannot be compared by content.`,
  );
}
