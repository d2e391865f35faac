import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { InputError } from '../../history/input-error.js';
import { commaList } from '../../runs/options.js';
import type { Arguments } from '../../systems/zookeeper/history/requests.js';
import { EXIT_CODES } from '../exit-codes.js';
import { interruptSignal } from '../interrupt.js';
import { positiveNumber } from '../run-options.js';

interface InspectFlags {
  connect: string[];
  rate?: number;
  authFile?: string;
  json?: boolean;
}

const SHOWN_PATHS = 3;

/** From a file, since a command line is visible to every user of the machine. An error never quotes the line. */
function identitiesIn(file: string): Arguments<'addAuth'>[] {
  const nextStep = 'Give a file with lines like digest:user:password.';
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}`, nextStep);
  }
  return text.split(/\r\n?|\n/).flatMap((line, at) => {
    const [, scheme, credentials] = /^(\w+):(\P{Cc}+)$/u.exec(line.trim()) ?? [];
    if (scheme && credentials) return [{ scheme, credentials }];
    if (line.trim() === '') return [];
    throw new InputError(`Line ${at + 1} of ${file} is not an identity in UTF-8.`, nextStep);
  });
}

async function inspectCommand({ connect, rate, authFile, json }: InspectFlags): Promise<void> {
  const identities = authFile === undefined ? [] : identitiesIn(authFile);
  const { inspect } = await import('../../tools/inspect/index.js');
  const { plain, printResult } = await import('../output.js');
  const result = await inspect({ connect, rate, identities, signal: interruptSignal() });
  printResult(result, { connect: connect.join(',') }, json);
  const { changing } = result;
  if (!json && changing.length > 0) {
    const examples = plain(changing.slice(0, SHOWN_PATHS).join(', '));
    console.log(`  ${changing.length} nodes changed at every look and were not compared, such as ${examples}`);
  }
  process.exitCode = EXIT_CODES[result.verdict];
}

export function registerInspect(program: Command): void {
  program
    .command('inspect')
    .description('look at a running ensemble for replicas that differ and ephemerals whose owner is gone')
    .requiredOption('--connect <host:port,...>', 'every server; end with /path to look at one subtree', commaList)
    .option('--rate <n>', 'requests a second on each server (default: 200)', positiveNumber)
    .option('--auth-file <file>', 'identities for nodes with ACLs, such as digest:user:password, one a line')
    .option('--json', 'print one JSON object')
    .action(inspectCommand);
}
