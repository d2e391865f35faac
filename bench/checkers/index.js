// Measures whole processes of `zooquake check` beside Porcupine, on the same files. It needs go and GNU time.
// `node bench/checkers/index.js --seed 2 --scale 2 --only broken` measures other histories, or fewer.
// Porcupine is stopped after `--stop` seconds, which can only understate our lead.
import { execFileSync } from 'node:child_process';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { appendHistory } from '../../tests/support/synthetic/append-history.js';
import { registerHistory } from '../../tests/support/synthetic/register-history.js';
import { SHAPES } from '../../tests/support/synthetic/shapes.js';
import { writeHistory } from '../../tests/support/synthetic/write-history.js';
import { goal } from '../support/figures.js';
import { CLI, measure, PARSE_ONLY } from '../support/measure.js';
import { scratchFolder } from '../support/scratch.js';

const NODE_START_SECONDS = 0.3;

const text = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({ options: { seed: text('1'), scale: text('1'), only: text(''), stop: text('12') } });
const seed = Number(values.seed);
const scaled = (size) => Math.round(size * Number(values.scale));

const folder = scratchFolder();
const porcupine = join(folder, 'porcupine');
const file = join(folder, 'history.jsonl');
execFileSync('go', ['build', '-o', porcupine, '.'], { cwd: join(import.meta.dirname, 'porcupine'), stdio: 'inherit' });

// It can take hundreds of megabytes a second, and must not bring the machine down. Out of memory, it counts as unknown.
const porcupineCommand = [
  'sh',
  '-c',
  `ulimit -d ${Math.floor(totalmem() / 2 / 1024)} && exec "$0" "$1"`,
  porcupine,
  file,
];

const costOf = ({ verdict, seconds, mb }) => `${seconds.toFixed(2)} s, ${mb.toFixed(0)} MB, ${verdict}`;

function run(who, command, rightVerdict) {
  const cost = measure(command, who === 'Porcupine' ? values.stop : undefined);
  console.log(`  ${who.padEnd(34)}${costOf(cost)}`);
  const gaveUp = who === 'Porcupine' && !cost.verdict.endsWith('valid');
  if (cost.verdict !== rightVerdict && !gaveUp) throw new Error(`${who} says ${cost.verdict}, not ${rightVerdict}.`);
  return cost;
}

function ours(model, isBroken, who = 'zooquake') {
  const command = [process.execPath, CLI, 'check', file, '--model', model, '--out', folder];
  return run(who, command, isBroken ? 'invalid' : 'valid');
}

function oursOn(shape, who) {
  writeHistory(file, registerHistory({ ...shape, operations: scaled(shape.operations), seed }));
  return ours('cas-register', shape.violation, who);
}

const both = (shape) => [oursOn(shape), run('Porcupine', porcupineCommand, shape.violation ? 'invalid' : 'valid')];

/** The same shape with the violation in the middle, among the ordinary values, or both. */
function oursOnVariants(shape) {
  const variants = {
    'in the middle': { at: 0.5 },
    'ordinary values': { violation: 'ordinary' },
    'ordinary, in the middle': { violation: 'ordinary', at: 0.5 },
  };
  return Object.entries(variants).map(([name, variant]) => oursOn({ ...shape, ...variant }, `zooquake, ${name}`));
}

function broken(shape) {
  const [we, they] = both(shape);
  const stopped = they.verdict === 'invalid' ? '' : ', at least';
  goal(`times Porcupine's speed${stopped}`, they.seconds / we.seconds, 'at least', 25);
  oursOnVariants(shape);
}

function easy(shape) {
  const [we, they] = both(shape);
  goal("seconds beyond Porcupine's", we.seconds - they.seconds, 'at most', NODE_START_SECONDS);
}

const WORK = {
  long(shape) {
    const [we, they] = both(shape);
    const tenfold = oursOn({ ...shape, operations: 10 * shape.operations }, 'zooquake, ten times as long');
    goal("times Porcupine's speed", they.seconds / we.seconds, 'at least', 4);
    goal("share of Porcupine's memory", we.mb / they.mb, 'at most', 0.25);
    goal('times the time, for ten times the length', tenfold.seconds / we.seconds, 'at most', 12);
  },
  wide: easy,
  'many crashes': easy,
  'wide, broken': broken,
  'crashes, broken': broken,
  'more crashes, broken': broken,
  'many crashes, broken'(shape) {
    const costs = [oursOn(shape), ...oursOnVariants(shape)];
    goal('seconds, at worst', Math.max(...costs.map(({ seconds }) => seconds)), 'at most', 10);
  },
  'list-append'() {
    for (const isBroken of [false, true]) {
      writeHistory(file, appendHistory({ transactions: scaled(1_000_000), clients: 10, isBroken, seed }));
      const we = ours('list-append', isBroken);
      const parsing = measure([process.execPath, PARSE_ONLY, file]);
      goal(`times the ${parsing.seconds.toFixed(2)} s of JSON.parse alone`, we.seconds / parsing.seconds, 'at most', 4);
      goal('GB', we.mb / 1024, 'at most', 1.5);
    }
  },
};

for (const [name, work] of Object.entries(WORK).filter(([name]) => new RegExp(values.only).test(name))) {
  console.log(name);
  work(SHAPES[name]);
}
