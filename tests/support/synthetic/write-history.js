import { closeSync, openSync, writeFileSync } from 'node:fs';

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
