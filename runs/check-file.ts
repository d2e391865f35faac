import { Budget, BudgetSpent, type Limits } from '../checkers/budget.js';
import { type Consistency, DEFAULT_CONSISTENCY } from '../checkers/elle/consistency.js';
import { NOTHING_ANSWERED } from '../checkers/findings.js';
import { type ModelFindings, type ModelSettings, models, type NamedModel } from '../checkers/models.js';
import { InputError } from '../history/input-error.js';
import { type JepsenCall, UnfitCall } from '../history/jepsen/call.js';
import { HistoryFile } from '../history/jepsen/history-file.js';
import { withKeys } from '../history/jepsen/keys.js';
import { chunksOf } from '../history/jepsen/source.js';
import { type Anomaly, type Result, verdictOf } from '../history/result.js';

export interface FileOptions extends ModelSettings, Partial<Limits> {
  /** A name from `zooquake list models`. */
  model: string;
  /** Whether values are Jepsen's `[key value]` tuples. Unless given, the history shows it. */
  independent?: boolean;
}

export interface FileResult extends Result {
  /** With the lines of the file on which their `events` begin. */
  anomalies: (Anomaly & { lines: number[] })[];
  /** For transactions: every consistency model that forbids one of the anomalies, weakest first. */
  ruledOut?: Consistency[];
}

const SETTING_FLAGS = {
  consistency: '--consistency',
  initial: '--initial',
  total: '--total',
  allowNegative: '--allow-negative',
  finalReads: '--final-reads',
  sequentialKeys: '--sequential-keys',
  linearizableKeys: '--linearizable-keys',
};

const NOTHING_OBSERVED = {
  cause: 'No read succeeded, so nothing in the history could have been wrong.',
  nextStep: 'End the history with a read, once the faults are healed.',
};

/** Throws an InputError for an unknown model, and for a setting that the model would ignore. */
export function modelFor(options: FileOptions): NamedModel {
  const names = (some: NamedModel[]): string => some.map(({ name }) => name).join(', ');
  const model = models.find(({ name }) => name === options.model);
  if (!model) throw new InputError(`There is no model "${options.model}".`, `Choose from: ${names(models)}.`);
  for (const [setting, flag] of Object.entries(SETTING_FLAGS) as [keyof ModelSettings, string][]) {
    if (options[setting] === undefined || model.settings.includes(setting)) continue;
    const takers = models.filter(({ settings }) => settings.includes(setting));
    throw new InputError(`The model ${model.name} does not take ${flag}.`, `Leave it out. It is for ${names(takers)}.`);
  }
  return model;
}

/** Judges a history in one of Jepsen's formats. Throws an InputError for a file that is broken or does not fit the model. */
export async function checkFile(file: string, options: FileOptions): Promise<FileResult> {
  const model = modelFor(options);
  const check = await model.load();
  const budget = new Budget(options);
  const history = new HistoryFile(file, within(budget, chunksOf(file)));
  const allCalls = history.calls();
  let isKeyed = false;
  let hasObserved = false;
  function* noticing(calls: Iterable<JepsenCall>): Generator<JepsenCall> {
    for (const call of calls) {
      hasObserved ||= call.type === 'ok' && model.observes(call);
      yield call;
    }
  }
  let findings: ModelFindings;
  try {
    const plain = withKeys(allCalls, options.independent);
    isKeyed = plain.isKeyed;
    const lone = history.firstLoneCompletion;
    if (lone && !model.takesCompletionsOnly) {
      throw new UnfitCall(
        lone.position,
        `process ${lone.process} completes a call that it never invoked, and the model ${model.name} needs to know when each call began.`,
        'Record an :invoke event before each call.',
      );
    }
    const checkAll =
      isKeyed && !model.partitions ? (await import('../checkers/generic/by-key.js')).byKey(check) : check;
    findings = checkAll(noticing(plain.calls), { ...options, budget, completionsOnly: lone !== undefined });
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error instanceof UnfitCall ? history.locate(error) : error;
    findings = { anomalies: [], doubts: [error.doubt('the whole history')] };
  } finally {
    allCalls.return(undefined);
  }

  const { figures, ruledOut } = findings;
  const anomalies = findings.anomalies.map((anomaly) => {
    const lines = [...new Set(anomaly.events.map((event) => history.lines[event] as number))];
    return { ...anomaly, lines };
  });
  let { doubts = [] } = findings;
  if (history.isRead && history.counts.ok === 0) doubts = [NOTHING_ANSWERED];
  else if (!hasObserved && anomalies.length + doubts.length === 0) doubts = [NOTHING_OBSERVED];
  const verdict = verdictOf({ anomalies, doubts });
  const levels = model.settings.includes('consistency') ? (options.consistency ?? [DEFAULT_CONSISTENCY]) : [];
  const manner = [
    isKeyed && 'key by key',
    options.finalReads && 'final reads alone',
    options.linearizableKeys ? 'assuming linearizable keys' : options.sequentialKeys && 'assuming sequential keys',
    history.firstLoneCompletion && 'with no invocations and so no real-time order',
  ];
  const tested = [`${file} as ${model.name}`, ...levels, ...manner].filter(Boolean).join(', ');
  const checkers = [{ name: model.name, verdict, figures }];
  return { verdict, tested, anomalies, notes: [], doubts, operations: history.counts, checkers, ruledOut };
}

/** Reading takes time and memory too, even where it gives the checker no call. */
function* within(budget: Budget, chunks: Iterable<string>): Generator<string> {
  for (const chunk of chunks) {
    budget.spend(chunk.length);
    yield chunk;
  }
}
