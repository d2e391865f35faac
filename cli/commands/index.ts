import type { Command } from 'commander';

/** Each command declares its options, and imports what does the work only when it runs: start-up stays short. */
export const commands: ((program: Command) => void)[] = [];
