import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const CLI = join(import.meta.dirname, '../../dist/cli/main.js');
export const PARSE_ONLY = join(import.meta.dirname, 'parse-only.js');

const VERDICTS = { 0: 'valid', 1: 'invalid', 2: 'unknown', 124: 'stopped', 137: 'out of memory' };

function measureOnce(command, stopSeconds) {
  const start = performance.now();
  const { status, stderr, error } = spawnSync('time', ['-f', '%M', 'timeout', String(stopSeconds), ...command], {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const seconds = (performance.now() - start) / 1000;
  if (!(status in VERDICTS)) throw new Error(`${command.join(' ')} failed under GNU time: ${error ?? stderr}`);
  return { verdict: VERDICTS[status], seconds, mb: Number(stderr.trim().split('\n').at(-1)) / 1024 };
}

/** The wall time and peak memory of a whole process: the median of three runs, or one run if that is long. */
export function measure(command, stopSeconds = 120) {
  const once = () => measureOnce(command, stopSeconds);
  const first = once();
  if (first.seconds > 2.5) return first;
  return [first, once(), once()].sort((a, b) => a.seconds - b.seconds)[1];
}
