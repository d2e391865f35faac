import type { Command } from 'commander';
import { parseDuration } from '../../runs/duration.js';
import { commaList } from '../../runs/options.js';
import { ALLOW_KNOWN } from '../exit-codes.js';
import { positiveNumber } from '../run-options.js';

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description("judge stored runs again, or history files in Jepsen's formats")
    .argument('<run-or-file...>', 'the folder of a run, or a history: EDN, a JSON array, JSON Lines or a text log')
    .option('--model <name>', 'what the files are histories of; see `list models`')
    .option('--consistency <a,b>', 'what transactions must satisfy (default: strict-serializable)', commaList)
    .option('--initial <edn>', "a register's first value (default: nil)")
    .option('--total <n>', 'the money in a bank (default: the total of the first read)', Number)
    .option('--allow-negative', "a bank's balances may be negative")
    .option('--final-reads', "judge only a counter's reads that are marked :final?, as Maelstrom does")
    .option('--sequential-keys', 'assume that each key of rw-register is sequentially consistent')
    .option('--linearizable-keys', 'assume that each key of rw-register is linearizable')
    .option('--independent', 'values are [key value] tuples (default: as the history shows)')
    .option('--no-independent', 'values are not [key value] tuples')
    .option('--time-limit <time>', 'for each search; past it the verdict is unknown (default: 60s)', parseDuration)
    .option('--memory-limit <mb>', 'likewise, for the whole process (default: 4096)', positiveNumber)
    .option('--out <dir>', 'for reports of invalid files and read-only runs (default: a new temporary folder)')
    .option(...ALLOW_KNOWN)
    .option('--json', 'print one JSON object for each run or file')
    .action(async (paths, flags) => (await import('../check.js')).check(paths, flags));
}
