// What recording costs. `node bench/harness/index.js speed` or `memory` runs one part; the second takes ten minutes.
import { memory } from './memory.js';
import { speed } from './speed.js';

const PARTS = { speed, memory };
const asked = process.argv.slice(2);

for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  if (!Object.hasOwn(PARTS, name)) throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}.`);
  await PARTS[name]();
}
