/** Histories of one cas-register over five values, as `registerHistory` takes them. */
export const SHAPES = {
  long: { operations: 100_000, clients: 5 },
  wide: { operations: 5000, clients: 20 },
  'many crashes': { operations: 5000, clients: 10, crashes: 143 },
  'wide, broken': { operations: 5000, clients: 20, violation: 'fresh' },
  'crashes, broken': { operations: 2000, clients: 5, crashes: 11, violation: 'fresh' },
  'more crashes, broken': { operations: 1000, clients: 10, crashes: 14, violation: 'fresh' },
  'many crashes, broken': { operations: 5000, clients: 10, crashes: 143, violation: 'fresh' },
};
