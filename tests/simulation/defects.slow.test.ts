import { expect, test } from 'vitest';
import { judgeRun } from '../../runs/check-run.js';
import { defects } from '../../server/defects/index.js';
import { rehearseTest } from '../support/runs.js';

const TEST = { runtime: 'simulation', workload: 'mixed', nemeses: ['all'], rate: 100, timeLimitMs: 30_000 };
const version = '3.9.7';
/** Fewer than fit into 60 s. */
const SEEDS = Array.from({ length: 40 }, (_, at) => at + 1);

/** A defect may cause other findings too, but it must come to this one. */
const ANOMALIES = {
  'revived-session': 'orphaned-ephemeral',
  'early-snapshot': 'diverged-replica',
  'local-clock-commit': 'diverged-replica',
  'ack-before-fsync': 'lost-write',
  'minority-commit': 'lost-write',
  'skipped-truncation': 'diverged-replica',
  'gap-in-diff': 'diverged-replica',
  'half-multi': 'diverged-replica',
  'wall-clock-expiry': 'expired-early',
  'inherited-session': 'never-expired',
  'reused-sequence': 'wrong-sequence-number',
  'lost-watch': 'missed-watch-event',
  'backward-session': 'non-monotonic-read',
  'local-sync': 'stale-read-after-sync',
  'ignored-checksum': 'diverged-replica',
};

test.each(defects.map(({ name }) => name))('the same random test finds %s', { timeout: 300_000 }, async (defect) => {
  const found = new Set();
  for (const seed of SEEDS) {
    const { result, plan, history } = await rehearseTest({
      ...TEST,
      ...(defect === 'ignored-checksum' && { nemeses: ['corrupt'] }),
      seed,
      target: { kind: 'builtin', defect },
    });
    for (const { type } of result.anomalies) found.add(type);
    if (result.verdict !== 'invalid') continue;
    // Our server's findings get no id. Nor do they when they pass for those of a build of the newest release.
    const asBuild = judgeRun(
      { ...plan, target: { kind: 'release', version }, subject: { name: '', version } },
      history,
    );
    expect([...result.anomalies, ...asBuild.anomalies].filter(({ known }) => known !== null)).toEqual([]);
    if (found.has(ANOMALIES[defect])) break;
  }
  expect([...found]).toContain(ANOMALIES[defect]);
});
