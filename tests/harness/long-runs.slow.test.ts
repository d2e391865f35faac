import { expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { scratchFolder, zooquake } from '../support/cli.js';

test('a real run of hours shows its first finding while it goes on, and then ends', { timeout: 240_000 }, async () => {
  const load = ['--workload', 'watch', '--nemesis', 'none', '--nodes', '1', '--rate', '20', '--time-limit', '8h'];
  const { exitCode, stdout, stderr } = await zooquake([
    'test',
    '--defect',
    'lost-watch',
    ...load,
    '--set',
    'tickTime=100',
    '--json',
    '--store',
    scratchFolder(),
  ]);
  expect(stderr).toMatch(/found missed-watch-event \(new\).*heal/s);
  expect(exitCode).toBe(1);
  const history = await readHistory(JSON.parse(stdout).run);
  expect(notesOf(history, 'cut-off')).toHaveLength(1);
  expect(notesOf(history, 'replica').at(-1).value.occasion).toBe('restarted');
});
