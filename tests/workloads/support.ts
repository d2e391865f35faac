import { expect } from 'vitest';
import { rehearseTest } from '../support/runs.js';

/** A simulated run of our own server. `capabilities` hides from the workload and the checkers what else it can do. */
export async function simulate({ capabilities, onOperation, ...options }) {
  const defaults = { runtime: 'simulation', seed: 1, nemeses: ['none'], rate: 100, timeLimitMs: 3000 };
  return rehearseTest(
    { ...defaults, ...options, observer: { onOperation } },
    capabilities && ((target) => ({ ...target, capabilities })),
  );
}

export const typesOf = ({ anomalies }) => [...new Set(anomalies.map(({ type }) => type))].sort();

export const figuresOf = (result, checker) => result.checkers.find(({ name }) => name === checker).figures;

export function expectValid({ anomalies, doubts, verdict }) {
  expect({ anomalies, doubts, verdict }).toEqual({ anomalies: [], doubts: [], verdict: 'valid' });
}

/** A real release has real bugs, which a random run meets now and then. They are told by their causes. */
export function expectValidButFor(bugs, { anomalies, doubts }) {
  expect([...anomalies.filter(({ known }) => !bugs.includes(known)), ...doubts]).toEqual([]);
}
