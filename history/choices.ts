// The names that a plan may hold. The command line needs them too, and must start without loading the plan's schema.
export const RUNTIMES = ['process', 'container', 'namespace', 'simulation'] as const;
export const LOG_LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;

/** The nemeses that `--nemesis clients` stands for. Those of copies need `--copies` or `--client`. */
export const CLIENT_NEMESES = [
  'session-expiry',
  'session-cut',
  'lost-reply',
  'late-write',
  'client-partition',
  'blackout',
];
export const COPY_NEMESES = ['copy-pause', 'copy-kill'];
