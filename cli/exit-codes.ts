/** The same as Jepsen's. */
export const EXIT_CODES = { valid: 0, invalid: 1, unknown: 2, badInput: 254, crash: 255 } as const;

export const ALLOW_KNOWN = [
  '--allow-known',
  "leave the catalog's known bugs out of the exit code; the verdict stays invalid",
] as const;
