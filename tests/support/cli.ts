import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built command, whatever its exit code. */
export function zooquake(args, options = {}) {
  return execa(process.execPath, [CLI, ...args], { reject: false, ...options });
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A folder that goes when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'zooquake-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
