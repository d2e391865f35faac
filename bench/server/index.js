// Our own server beside ZooKeeper 3.9.6, with the same client. `node bench/server/index.js PART...` runs some parts.
import { capacity } from './capacity.js';
import { launch } from './launch.js';
import { speed } from './speed.js';

const PARTS = { launch, standalone: () => speed(1), ensemble: () => speed(3), capacity };
const asked = process.argv.slice(2);

for (const name of asked.length > 0 ? asked : Object.keys(PARTS)) {
  if (!Object.hasOwn(PARTS, name)) throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}.`);
  await PARTS[name]();
}
