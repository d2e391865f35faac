// Judges the history that a user's program wrote.

import { statSync } from 'node:fs';
import { InputError } from '../../history/input-error.js';
import type { Findings } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';
import { checkFile } from '../check-file.js';

export async function judgeProgramHistory(file: string, model: string | undefined): Promise<Findings> {
  const doubtful = (cause: string, nextStep: string): Findings => ({ anomalies: [], doubts: [{ cause, nextStep }] });
  const isWritten = Boolean(statSync(file, { throwIfNoEntry: false })?.size);
  if (model === undefined) {
    if (!isWritten) return { anomalies: [] };
    return doubtful('Your program wrote a history, and nothing judged it.', 'Add --model; see `zooquake list models`.');
  }
  if (!isWritten) return doubtful('Your program wrote no history.', 'Have it write to the file $ZOOQUAKE_HISTORY.');
  try {
    const { anomalies, doubts, operations } = await checkFile(file, { model });
    const located = anomalies.map(({ lines, ...anomaly }) => ({
      ...anomaly,
      message: `In your program's history: ${anomaly.message} See ${RUN_FILES.programHistory}, at line${lines.length > 1 ? 's' : ''} ${lines.join(', ')}.`,
    }));
    const named = doubts.map((doubt) => ({ ...doubt, cause: `In your program's history: ${doubt.cause}` }));
    return { anomalies: located, doubts: named, figures: { ...operations } };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return doubtful(`Your program's history cannot be judged: ${error.message}`, error.nextStep);
  }
}
