// Tells news from what was known. This comes after the checkers' verdict, and never changes it.

import { distinct } from '../../history/collections.js';
import { type Anomaly, type Result, standingVerdict, type Verdict } from '../../history/result.js';
import { findingsAndCountOf, type JudgedRun, type Outcome } from '../../results/campaigns/record.js';
import { verdictOfRounds } from '../repeat.js';

/** A known way in which a job fails. */
export interface Expectation {
  reason: string;
  /** Empty for a job that is expected to be unknown. */
  anomalies: string[];
  /** Text that the finding's message, or the log that it quotes, must hold. */
  containing?: string;
  /** It is any finding that the catalog names. */
  known?: boolean;
  /** Its absence is no news. */
  sometimes?: boolean;
  /** It is a scenario's claim about its affected target, and not an entry of the file. */
  claimed?: boolean;
}

type Judgement = Pick<Result, 'verdict' | 'anomalies' | 'doubts'>;

function holds({ containing = '' }: Expectation, texts: string[]): boolean {
  return texts.some((text) => text.includes(containing));
}

function covers(expectation: Expectation, { type, message, evidence, known }: Anomaly): boolean {
  if (expectation.known) return Boolean(known);
  const log = evidence?.kind === 'log' ? evidence.lines : [];
  return expectation.anomalies.includes(type) && holds(expectation, [message, ...log]);
}

function isMet(expectation: Expectation, { verdict, anomalies, doubts }: Judgement): boolean {
  if (expectation.known || expectation.anomalies.length > 0)
    return anomalies.some((anomaly) => covers(expectation, anomaly));
  return verdict === 'unknown' && doubts.some(({ cause, log = [] }) => holds(expectation, [cause, ...log]));
}

function statusWithoutNews(result: Judgement, expectations: Expectation[]): Pick<Outcome, 'status' | 'remark'> {
  const met = expectations.filter((expectation) => isMet(expectation, result));
  const ids = result.anomalies.flatMap(({ known }) => (known ? `known: ${known}` : []));
  const expected = {
    status: 'expected',
    remark: distinct(met.flatMap(({ reason, known }) => (known ? ids : reason))).join('; '),
  } as const;
  if (result.verdict === 'unknown') {
    return met.length > 0 ? expected : { status: 'unknown', remark: result.doubts[0]?.cause ?? '' };
  }
  const unmet = expectations.find((expectation) => !expectation.sometimes && !met.includes(expectation));
  if (unmet) {
    const what = unmet.anomalies.join(' or ') || 'an unknown verdict';
    return { status: 'unexpected-pass', remark: `No sign of ${what}, which was expected: ${unmet.reason}` };
  }
  return met.length > 0 ? expected : { status: 'passed', remark: '' };
}

/** What a job came to: one run, or the rounds of a hunt. */
export interface Performed {
  verdict: Verdict;
  runs: JudgedRun[];
}

/**
 * Gives a job its status, by comparing its findings with what the campaign expects. `symptoms` are the findings that
 * show a scenario's bug. Where that bug is expected, all else that it causes is too.
 */
export function weigh(
  { verdict, runs }: Performed,
  expectations: Expectation[],
  symptoms: string[] = [],
): Omit<Outcome, 'seconds'> {
  const anomalies = runs.flatMap(({ result }) => result.anomalies);
  const isCovered = (anomaly: Anomaly): boolean => expectations.some((expectation) => covers(expectation, anomaly));
  const isBroken = runs.some(({ result }) => result.isStaged === false);
  const bugShowed = !isBroken && anomalies.some((anomaly) => symptoms.includes(anomaly.type) && isCovered(anomaly));
  const reasonOf = (anomaly: Anomaly) => expectations.find((expectation) => covers(expectation, anomaly))?.reason;
  const found = findingsAndCountOf(runs, (anomaly) => bugShowed || isCovered(anomaly), reasonOf);
  const [first] = found.findings;
  // What was expected is set aside, and the rest of the job must have proved something by itself.
  const allowKnown = expectations.some(({ known }) => known);
  const verdicts = runs.map(({ result }) => standingVerdict(result, allowKnown));
  const others = verdicts.filter((each) => each !== 'invalid');
  const shown = isBroken || (others.length > 0 && verdictOfRounds(others) === 'unknown') ? 'unknown' : verdict;
  const doubts = runs.flatMap(({ result }, at) => (verdicts[at] === 'invalid' && !isBroken ? [] : result.doubts));
  // A misspelt type would otherwise go unnoticed.
  const awaited = distinct(expectations.flatMap(({ anomalies, claimed }) => (claimed ? [] : anomalies)));
  const hint = awaited.length > 0 && !anomalies.some(isCovered) ? ` Expected instead: ${awaited.join(', ')}.` : '';
  const standing =
    first && !first.expected
      ? ({ status: 'finding', remark: `${first.type}: ${first.message}${hint}` } as const)
      : statusWithoutNews({ verdict: shown, anomalies: shown === 'unknown' ? [] : anomalies, doubts }, expectations);
  const unknown = others.filter((each) => each === 'unknown').length;
  const remark =
    runs.length > 1 && unknown > 0
      ? `${standing.remark} (${unknown} of ${runs.length} rounds were unknown.)`.trim()
      : standing.remark;
  const run = first?.run ?? runs.find(({ result }) => result.verdict === verdict)?.name;
  return { ...standing, remark, ...found, run };
}
