import { EXIT_CODES } from './exit-codes.js';

/** Aborts at the first Ctrl-C, so that a run can stop its servers and be judged. A second one ends us at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      // Under npm, one Ctrl-C reaches us twice: from the terminal, and passed on by npm.
      if (controller.signal.aborted && performance.now() - firstAt > 500) process.exit(EXIT_CODES.unknown);
      if (controller.signal.aborted) return;
      firstAt = performance.now();
      console.error('\nStopping. What was recorded will be checked.');
      controller.abort();
    });
  }
  return controller.signal;
}
