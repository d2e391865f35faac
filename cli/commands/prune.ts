import { type Command, InvalidArgumentError } from 'commander';
import { plural, size } from '../../history/format.js';
import { InputError } from '../../history/input-error.js';
import { parseDuration } from '../../runs/duration.js';

interface PruneFlags {
  store: string;
  olderThan?: number;
  maxSize?: number;
  keepFailing?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Elsewhere `30` is seconds and `6m` is minutes. Here they might mean days and months, and a wrong guess loses runs. */
function age(text: string): number {
  if (/m(?!in|s)|[\d.]\s*$/i.test(text)) throw new InvalidArgumentError('Write it like 90d, 12h or 30min.');
  return parseDuration(text);
}

function bytes(text: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) *([kmgt])(i?)b?$/i.exec(text.trim()) ?? [];
  if (!amount) throw new InvalidArgumentError('Write it like 500MB or 2GiB.');
  return Number(amount) * (binary ? 1024 : 1000) ** ('kmgt'.indexOf(prefix.toLowerCase()) + 1);
}

async function prune({ store, olderThan, maxSize, keepFailing, dryRun, json }: PruneFlags): Promise<void> {
  if (olderThan === undefined && maxSize === undefined) {
    throw new InputError('There is no limit to prune to.', 'Give --older-than 30d, --max-size 2GB, or both.');
  }
  const { plain, printJson } = await import('../output.js');
  const { pruneStore } = await import('../../results/prune.js');
  const { removed, spared, left } = pruneStore(store, { maxAgeMs: olderThan, maxBytes: maxSize, keepFailing, dryRun });
  const verb = dryRun ? 'would remove' : 'removed';
  for (const { folder, verdict, bytes } of removed) {
    if (json) printJson({ name: folder, bytes, removed: !dryRun });
    else console.log(plain(`${verb} ${folder} (${verdict}, ${size(bytes)})`));
  }
  for (const run of spared) console.error(plain(`kept ${run.folder}: ${run.spared}`));
  console.error(`${verb} ${plural(removed.length, 'run')}, leaving ${plural(left.runs, 'run')} in ${size(left.bytes)}`);
}

export function registerPrune(program: Command): void {
  program
    .command('prune')
    .description('keep a store within an age or a size; failing runs go last')
    .option('--store <dir>', 'where runs are kept', 'store')
    .option('--older-than <age>', 'remove the runs that began earlier than this, such as 30d', age)
    .option('--max-size <size>', 'remove runs until the rest fit, such as 2GB', bytes)
    .option('--keep-failing', 'remove valid runs alone')
    .option('--dry-run', 'remove nothing, and say what would go')
    .option('--json', 'print one JSON object for each run that goes')
    .action(prune);
}
