import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plan, settle } from '../../dist/runs/plan.js';
import { prepare } from '../../dist/runs/prepare.js';
import { record } from '../../dist/runs/run.js';

/**
 * Runs a test as the command does, with its history on disk, and calls `measure` once the load has begun. The run ends
 * with that, unjudged. `answered` gives how many requests have been recorded as successful.
 */
export async function whileRecording(options, measure) {
  const folder = mkdtempSync(join(tmpdir(), 'zooquake-bench-'));
  const done = new AbortController();
  let answered = 0;
  let measuring;
  const onEvent = ({ kind, type, f, value }) => {
    if (kind === 'request' && type === 'ok') answered++;
    if (f !== 'phase' || value.name !== 'load') return;
    measuring = measure(() => answered).finally(() => done.abort());
  };
  try {
    const test = { seed: 1, timeLimitMs: 3_600_000, ...options, signal: done.signal, observer: { onEvent } };
    const judge = await record(folder, await prepare(plan(settle(test)), test), test);
    // Its thread would keep the process alive.
    await judge.abandon?.();
    if (!measuring) throw new Error('The load never began');
    return await measuring;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
