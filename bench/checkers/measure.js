import { spawnSync } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';

const VERDICTS = { 0: 'valid', 1: 'invalid', 2: 'unknown', 124: 'stopped', 137: 'out of memory' };

/** Writes events as JSON Lines, with the `index` and `time` that a recorded history has. */
export function writeHistory(file, events) {
  const descriptor = openSync(file, 'w');
  let text = '';
  let index = 0;
  for (const event of events) {
    text += `${JSON.stringify({ index, time: 1000 * index++, ...event })}\n`;
    if (text.length < 2 ** 20) continue;
    writeFileSync(descriptor, text);
    text = '';
  }
  writeFileSync(descriptor, text);
  closeSync(descriptor);
  return file;
}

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
