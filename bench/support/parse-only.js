// The least that any checker in JavaScript must do with a file of JSON Lines: parse each line, and keep nothing.
import { createReadStream } from 'node:fs';

let rest = '';
for await (const chunk of createReadStream(process.argv[2], 'utf8')) {
  const lines = (rest + chunk).split('\n');
  rest = lines.pop();
  for (const line of lines) JSON.parse(line);
}
