/**
 * A text that is equal for two values exactly when their contents are. The order of a Set or a Map counts, since a
 * model can see it. Throws a TypeError unless they are plain data.
 */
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

export type Identity = string | number | boolean | bigint | null | undefined;

/** Sets the identities of compound values apart from all strings that stand for themselves. */
const MARK = '\0';

/** A primitive that stands for a value in a Map or under `===`. Most primitives stand for themselves. */
export function identityOf(value: unknown): Identity {
  if (typeof value === 'string') return value.startsWith(MARK) ? MARK + fingerprint(value) : value;
  if (typeof value === 'number') return Number.isNaN(value) ? `${MARK}NaN` : value;
  if (value === null || value === undefined || typeof value === 'boolean') return value;
  return MARK + fingerprint(value);
}

const LONGEST_SHOWN = 200;

/** Long texts lose their middle: it is at their ends that lists and appended strings differ. */
export function shorten(text: string): string {
  if (text.length <= LONGEST_SHOWN) return text;
  return `${text.slice(0, LONGEST_SHOWN / 2)}…${text.slice(-LONGEST_SHOWN / 2)}`;
}

/** A value as a message shows it. */
export function show(value: unknown): string {
  return value === null || value === undefined ? 'nil' : shorten(fingerprint(value));
}

export function showIdentity(identity: Identity): string {
  return typeof identity === 'string' && identity.startsWith(MARK) ? shorten(identity.slice(1)) : show(identity);
}

const MOST_KEYS_NAMED = 10;

/** The part of a history that these keys make up. A history without keys has only the key undefined. */
export function nameKeys(keys: readonly unknown[]): string {
  if (keys[0] === undefined) return 'the whole history';
  const more = keys.length > MOST_KEYS_NAMED ? ` and ${keys.length - MOST_KEYS_NAMED} more` : '';
  return `${keys.length > 1 ? 'keys' : 'key'} ${keys.slice(0, MOST_KEYS_NAMED).map(show).join(', ')}${more}`;
}
