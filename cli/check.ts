import { existsSync, statSync } from 'node:fs';
import { consistencyNamed } from '../checkers/elle/consistency.js';
import { models } from '../checkers/models.js';
import { InputError } from '../history/input-error.js';
import { parseEdn } from '../history/jepsen/edn.js';
import { standingVerdict, type Verdict, worstVerdict } from '../history/result.js';
import { checkFile, type FileOptions, type FileResult, modelFor } from '../runs/check-file.js';
import { EXIT_CODES } from './exit-codes.js';
import { plain, printResult } from './output.js';
import { ReportFolder } from './report-folder.js';

interface FileFlags {
  model?: string;
  consistency?: string[];
  initial?: string;
  total?: number;
  allowNegative?: boolean;
  finalReads?: boolean;
  sequentialKeys?: boolean;
  linearizableKeys?: boolean;
  independent?: boolean;
}

interface Flags extends FileFlags {
  json?: boolean;
  allowKnown?: boolean;
  timeLimit?: number;
  memoryLimit?: number;
  out?: string;
}

export async function check(paths: string[], flags: Flags): Promise<void> {
  const { json, out, allowKnown, timeLimit, memoryLimit, ...fileFlags } = flags;
  const isRun = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined && flags.model === undefined) {
    throw new InputError(`There is no ${missing}.`, 'Give the path of a history file or of a run.');
  }
  const options = paths.every(isRun) ? refuseFileFlags(fileFlags) : fileOptionsOf(fileFlags);
  const limits = { timeMs: timeLimit, memoryMb: memoryLimit };
  const reports = new ReportFolder(out);
  const verdicts: Verdict[] = [];
  for (const path of paths) {
    try {
      if (options && !isRun(path)) {
        const result = await checkFile(path, { ...options, ...limits });
        const report = result.verdict === 'invalid' ? reports.write(path, await findingsPage(result)) : undefined;
        printResult(json ? result : withLines(result), { file: path, report }, json);
        if (!json && result.ruledOut?.length) console.log(`  ruled out: ${result.ruledOut.join(', ')}`);
        verdicts.push(result.verdict);
      } else {
        const { result, report } = await (await import('./check-run.js')).checkStoredRun(path, limits, reports);
        printResult(result, { run: path, report }, json);
        verdicts.push(standingVerdict(result, allowKnown));
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // One bad file must not cost the others their verdicts.
      console.error(`error: ${plain(error.message)}\n${error.nextStep}`);
    }
  }
  process.exitCode = verdicts.length < paths.length ? EXIT_CODES.badInput : EXIT_CODES[worstVerdict(verdicts)];
}

/** The report's code is imported only for an invalid file: it takes longer to load than many a file takes to check. */
async function findingsPage(result: FileResult): Promise<string> {
  return (await import('../results/report/views/page.js')).renderFindingsPage(result);
}

function refuseFileFlags(flags: FileFlags): undefined {
  const [name] = Object.keys(flags);
  if (name === undefined) return undefined;
  const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  throw new InputError(
    `${flag} is for history files, and a folder is taken for a run.`,
    'Leave it out, or name the file.',
  );
}

function fileOptionsOf({ model, consistency, initial, ...rest }: FileFlags): FileOptions {
  if (model === undefined) {
    throw new InputError('A history file needs --model.', `Choose from: ${models.map(({ name }) => name).join(', ')}.`);
  }
  if (rest.total !== undefined && !Number.isSafeInteger(rest.total)) {
    throw new InputError('--total must be a whole number.', 'Give the sum of all balances.');
  }
  const options = {
    ...rest,
    model,
    consistency: consistency?.map(consistencyNamed),
    initial: initial === undefined ? undefined : parseEdn(initial),
  };
  modelFor(options);
  return options;
}

function withLines(result: FileResult): FileResult {
  const anomalies = result.anomalies.map((anomaly) => {
    const lines = `${anomaly.lines.length > 1 ? 'lines' : 'line'} ${anomaly.lines.join(', ')}`;
    return { ...anomaly, message: `${anomaly.message} See ${lines}.` };
  });
  return { ...result, anomalies };
}
