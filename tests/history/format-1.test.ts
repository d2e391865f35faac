import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkRun } from '../../runs/check-run.js';
import { scratchFolder } from '../support/cli.js';
import { typesOf } from '../support/runs.js';

// Users keep runs like this one. It must never be made again to suit a change.
test('a run that was stored in format 1 opens, and gets its verdict and its report', async () => {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, 'format-1-run'), folder, { recursive: true });
  const result = await checkRun(folder);
  expect({ types: typesOf({ result }), doubts: result.doubts }).toEqual({ types: ['orphaned-ephemeral'], doubts: [] });
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain('/lock');
});
