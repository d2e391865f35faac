import type { Command } from 'commander';
import { CREDENTIAL_OPTIONS, commaList, type Values } from '../../runs/options.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { addOptions, positiveNumber } from '../run-options.js';

interface InspectFlags extends Values<typeof CREDENTIAL_OPTIONS> {
  connect: string[];
  rate?: number;
  json?: boolean;
}

const SHOWN_PATHS = 3;

async function inspectCommand({ connect, json, ...rest }: InspectFlags): Promise<void> {
  const { inspect } = await import('../../tools/inspect/index.js');
  const { plain, printResult } = await import('../output.js');
  const result = await inspect({ connect, ...rest, signal: interruptSignal() });
  printResult(result, { connect: connect.join(',') }, json);
  const { changing } = result;
  if (!json && changing.length > 0) {
    const examples = plain(changing.slice(0, SHOWN_PATHS).join(', '));
    console.log(`  ${changing.length} znodes changed at every look and were not compared, such as ${examples}`);
  }
  process.exitCode = EXIT_CODES[result.verdict];
}

export function registerInspect(program: Command): void {
  const command = program
    .command('inspect')
    .description('look at a running ensemble for replicas that differ and ephemerals whose owner is gone')
    .requiredOption('--connect <host:port,...>', 'every server; end with /path to look at one subtree', commaList)
    .option('--rate <n>', 'requests a second on each server (default: 200)', positiveNumber)
    .option('--json', 'print one JSON object')
    .action(inspectCommand);
  addOptions(command, CREDENTIAL_OPTIONS);
}
