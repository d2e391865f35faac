// The names that a plan may hold. The command line needs them too, and must start without loading the plan's schema.
export const RUNTIMES = ['process', 'container', 'namespace', 'simulation'] as const;
export const LOG_LEVELS = ['error', 'warn', 'info', 'debug', 'trace'] as const;
