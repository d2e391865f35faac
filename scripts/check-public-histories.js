// Checks the histories that were published with Porcupine, Knossos, Elle and elle-cli against their known verdicts.
// They are not ours to ship, so their folder is an argument. Without the folder there is nothing to do.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { models } from '../dist/checkers/models.js';

const CLI = join(import.meta.dirname, '../dist/cli/main.js');
const folder = process.argv[2] ?? join(import.meta.dirname, '../../shared/histories');
const table = join(folder, 'expected.tsv');
if (!existsSync(table)) {
  console.log(`Skipped: there is no ${table}.`);
  process.exit(process.argv[2] ? 1 : 0);
}

/** Where the right verdict is not the published one, the table's note says so. */
function rightVerdict({ file, model, expected_verdict, note }) {
  // A counter that nobody read could not have been wrong, though Jepsen calls it valid.
  if (model === 'counter' && !readFileSync(join(folder, file), 'utf8').includes('read')) return 'unknown';
  if (note.includes('vacuously valid')) return 'unknown';
  return note.includes('a correct checker says invalid') ? 'invalid' : expected_verdict;
}

function faultsIn(row, result) {
  if (result?.verdict !== rightVerdict(row)) return [`${result?.verdict ?? 'no verdict'}, not ${rightVerdict(row)}`];
  const faults = [];
  const types = result.anomalies.map(({ type }) => type);
  const blamed = result.anomalies[0]?.evidence.unplaceable?.completed;
  if (row.first_bad_index !== '-' && blamed !== Number(row.first_bad_index)) faults.push(`it blames event ${blamed}`);
  const anomaly = row.note.includes('exact upstream') ? row.expected_anomalies : /(G\S+) by hand/.exec(row.note)?.[1];
  if (anomaly && types[0] !== anomaly) faults.push(`it finds ${types}, not ${anomaly}`);
  const [, weakest] = /:not = ([\w-]+)/.exec(row.note) ?? [];
  if (weakest && result.ruledOut[0] !== weakest) faults.push(`it rules out ${result.ruledOut}, not ${weakest} first`);
  return faults;
}

const [header, ...lines] = readFileSync(table, 'utf8')
  .trimEnd()
  .split(/\r?\n/)
  .map((line) => line.split('\t'));
const rows = lines.map((cells) => Object.fromEntries(header.map((name, column) => [name, cells[column]])));
const ours = rows.filter(({ model }) => models.some(({ name }) => name === model));

const batches = new Map();
for (const row of ours) {
  const consistency = row.consistency_model === '-' ? '' : `\t--consistency\t${row.consistency_model}`;
  const initial = row.model === 'multi-register' ? `\t--initial\t${row.initial_value}` : '';
  const flags = `--model\t${row.model}${consistency}${initial}`;
  batches.set(flags, [...(batches.get(flags) ?? []), row]);
}

const reports = mkdtempSync(join(tmpdir(), 'zooquake-public-'));
let wrong = 0;
for (const [flags, batch] of batches) {
  const files = batch.map(({ file }) => join(folder, file));
  const { stdout } = spawnSync(
    process.execPath,
    [CLI, 'check', ...files, ...flags.split('\t'), '--json', '--out', reports],
    {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const results = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  for (const [index, row] of batch.entries()) {
    const faults = faultsIn(
      row,
      results.find(({ file }) => file === files[index]),
    );
    if (faults.length === 0) continue;
    wrong++;
    console.error(`${row.file}: ${faults.join('; ')}`);
  }
}
rmSync(reports, { recursive: true });
console.log(
  `${ours.length - wrong} of ${ours.length} verdicts are right. ${rows.length - ours.length} more are for other models.`,
);
process.exitCode = wrong === 0 && ours.length > 0 ? 0 : 1;
