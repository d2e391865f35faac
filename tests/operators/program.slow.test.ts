import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { describe, expect, it } from 'vitest';
import { runTest } from '../../runs/run.js';
import { scratchFolder } from '../support/cli.js';
import { lacks, lacksCommands } from '../support/tools.js';
import { expectValidButFor } from '../workloads/support.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/kazoo_lock.py', import.meta.url));
/** A version manager's Python may hide the system's, which has the system's packages. */
const python = ['python3', '/usr/bin/python3'].find(
  (name) => !execaSync(name, ['-c', 'import kazoo'], { reject: false }).failed,
);

describe('--exec', { timeout: 300_000 }, () => {
  it.skipIf(lacks('kazoo', python) || lacksCommands('java', 'mvn'))(
    "finds kazoo's fenced lock valid on 3.9.6",
    async () => {
      const { folder, result } = await runTest({
        target: { kind: 'release', version: '3.9.6' },
        exec: `${python} '${EXAMPLE}'`,
        model: 'cas-register',
        workload: 'register',
        nemeses: ['session-expiry', 'client-partition', 'kill'],
        rate: 50,
        timeLimitMs: 16_000,
        seed: 1,
        store: scratchFolder(),
      });
      expectValidButFor(['ZOOQUAKE-1'], result);
      expect(result.checkers.find(({ name }) => name === 'program-history').figures.ok).toBeGreaterThan(1);
      // Whether kazoo also hears of an expiry is a race with the example, which gives up on a slow session first.
      expect(readFileSync(join(folder, 'program/output.log'), 'utf8')).toContain('Connection dropped');
    },
  );

  it('stops a program that does not end, and is unknown', async () => {
    const load = { workload: 'register', nemeses: ['none'], nodes: 1, timeLimitMs: 500, settings: { initLimit: '2' } };
    const { result } = await runTest({ exec: 'trap "exit 0" TERM; sleep 600 & wait', ...load, store: scratchFolder() });
    expect(result).toMatchObject({ verdict: 'unknown', doubts: [{ cause: expect.stringContaining('still running') }] });
  });
});
