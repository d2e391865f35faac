import { InputError } from './input-error.js';

/** Finds an item by its name, in any case. `kind` is what the message calls it. */
export function lookUp<T>(kind: string, name: string, items: readonly T[], nameOf: (item: T) => string): T {
  const item = items.find((candidate) => nameOf(candidate).toLowerCase() === name.trim().toLowerCase());
  if (item !== undefined) return item;
  throw new InputError(`There is no ${kind} ${JSON.stringify(name)}.`, `Choose from: ${items.map(nameOf).join(', ')}.`);
}
