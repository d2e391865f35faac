/** The same as Jepsen's. */
export const EXIT_CODES = { valid: 0, invalid: 1, unknown: 2, badInput: 254, crash: 255 } as const;
