import { join } from 'node:path';
import { styleText } from 'node:util';
import { distinct } from '../history/collections.js';
import { duration, plural } from '../history/format.js';
import { type Anomaly, LEAST_OUTAGE_MS, type OperationCounts, type Result, type Verdict } from '../history/result.js';

const COLOURS = { valid: 'green', invalid: 'red', unknown: 'yellow' } as const;
const SHOWN_FINDINGS = 5;
/** Beside a finding, which has often caused them. */
const SHOWN_DOUBTS = 3;
const SHOWN_LOG_LINES = 8;

/** Node data and log lines must not be able to steer the terminal. */
export function plain(text: string): string {
  // JSON has no escape for DEL and the controls above it, among which is a one-character start of a sequence.
  return text.replace(/(?!\t)\p{Cc}/gu, (character) =>
    character < ' ' ? JSON.stringify(character).slice(1, -1) : `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

export function printJson(value: object): void {
  console.log(JSON.stringify(value));
}

/** A line for people, which must keep out of the way of JSON. */
export function printSummary(text: string, json: boolean | undefined): void {
  (json ? console.error : console.log)(text);
}

export function styledVerdict(verdict: Verdict): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(['bold', COLOURS[verdict]], verdict) : verdict;
}

/** The end of a log, or the place where it first speaks of an error, if that is earlier. */
function excerpt(log: readonly string[]): string[] {
  const error = log.findIndex((line) => /\b(ERROR|FATAL)\b/.test(line));
  const start = Math.min(error < 0 ? Infinity : error, Math.max(0, log.length - SHOWN_LOG_LINES));
  return log.slice(start, start + SHOWN_LOG_LINES).map((line) => `    | ${line}`);
}

/** Such as `known: ZOOKEEPER-2332, fixed in 3.9.3`. */
export function standingInBrief(
  { known, regressionOf }: Pick<Anomaly, 'known' | 'regressionOf'>,
  bugs: Result['bugs'],
): string {
  const id = known ?? regressionOf;
  if (!id) return 'new';
  return `${known ? 'known:' : 'new: a regression of'} ${id}, ${bugs?.[id]?.remedy}`;
}

function standingOfAll({ anomalies, bugs }: Result): string {
  const standings = distinct(
    anomalies.filter(({ known }) => known !== undefined).map((each) => standingInBrief(each, bugs)),
  );
  return standings.map((standing) => ` [${standing}]`).join('');
}

function findingLines(findings: readonly Anomaly[], prefix: string, bugs: Result['bugs']): string[] {
  // One of each type comes first, so that a common finding does not hide a rare one.
  const isFirst = (finding: Anomaly): boolean => findings.find(({ type }) => type === finding.type) === finding;
  const firsts = findings.filter(isFirst);
  const shown = [...firsts, ...findings.filter((f) => !isFirst(f))].slice(0, Math.max(SHOWN_FINDINGS, firsts.length));
  const lines = shown.flatMap(({ type, message, evidence, step, origin, ...finding }) => [
    `  ${prefix}${type}: ${message}${step ? ` Seen at the step: ${step}.` : ''}`,
    ...(origin ? [`    ${origin}`] : []),
    ...(finding.known === undefined || (prefix && !finding.known) ? [] : [`    ${standingInBrief(finding, bugs)}`]),
    ...(evidence?.kind === 'log' ? excerpt(evidence.lines) : []),
  ]);
  const total = firsts.reduce(
    (sum, first) => sum + (first.total ?? findings.filter((f) => f.type === first.type).length),
    0,
  );
  return shown.length < total ? [...lines, `  and ${total - shown.length} more`] : lines;
}

function operationLines({ operations, checkers }: Result): string[] {
  const inWords = ({ ok, fail, info }: Partial<OperationCounts>): string =>
    `${ok} ok, ${fail} failed, ${info} indeterminate`;
  const ofProgram = checkers.find(({ name }) => name === 'program-history')?.figures;
  return [
    `  operations: ${inWords(operations)}`,
    ...(ofProgram ? [`  operations in your program's history: ${inWords(ofProgram)}`] : []),
  ];
}

function availabilityLines({ availability = [], longestOutageMs = 0 }: Result): string[] {
  const [worst] = availability.toSorted((a, b) => b.unavailableMs - a.unavailableMs);
  if (!worst) return [];
  const lost = availability.reduce((sum, { sessionsLost }) => sum + sessionsLost, 0);
  const timeoutMs = Math.max(...availability.map(({ lostTimeoutMs = 0 }) => lostTimeoutMs));
  const cause = worst.unavailableMs < longestOutageMs ? 'before any fault' : worst.name;
  const outage = `writes stopped for at most ${duration(longestOutageMs)} at a time (${cause})`;
  const steady = `writes never stopped for as long as ${duration(LEAST_OUTAGE_MS)}`;
  const losses = lost > 0 ? `${lost}, with timeouts of up to ${duration(timeoutMs)}` : '0';
  return [`  availability: ${longestOutageMs > 0 ? outage : steady}; client sessions that expired: ${losses}`];
}

function gainLines({ gains }: Result): string[] {
  if (!gains) return [];
  return [
    '  by the catalog, this upgrade gains:',
    ...gains.bugs.map(({ id, title }) => `    ${id}: ${title}`),
    `    To see whether they show with your settings, run: ${gains.command}`,
  ];
}

/** Where a result came from, and what else to tell a person about it. */
export type Origin = ({ run: string } | { file: string } | { connect: string }) & {
  report?: string;
  command?: string;
  /** The keys of the user's zoo.cfg that did not reach the nodes as they were written. */
  replaced?: string[];
};

export function printResult(result: Result, origin: Origin, json: boolean | undefined): void {
  const report = origin.report ?? ('run' in origin ? join(origin.run, 'report.html') : undefined);
  if (json) {
    printJson({ ...result, ...origin, report });
    return;
  }
  const doubts = result.verdict === 'invalid' ? result.doubts.slice(0, SHOWN_DOUBTS) : result.doubts;
  const hidden = result.doubts.length - doubts.length;
  const lines = [
    ...findingLines(result.anomalies, '', result.bugs),
    ...findingLines(result.notes, 'note: ', result.bugs),
    ...(result.notes.length > 0 ? ['  A note breaks no promise of the system, and leaves the verdict as it is.'] : []),
    ...doubts.flatMap(({ cause, nextStep, log = [] }) => [`  ${cause}`, ...excerpt(log), `    ${nextStep}`]),
    ...(hidden > 0 ? [`  and ${plural(hidden, 'more doubt')}`] : []),
    ...operationLines(result),
    ...availabilityLines(result),
    ...gainLines(result),
    ...(origin.replaced?.length ? [`  replaced or left out: ${origin.replaced.join(', ')}`] : []),
    ...(report ? [`  report: ${report}`] : []),
    ...(origin.command ? [`  repeat: ${origin.command}`] : []),
  ];
  console.log(
    [`${styledVerdict(result.verdict)}: ${plain(result.tested + standingOfAll(result))}`, ...lines.map(plain)].join(
      '\n',
    ),
  );
}

/** Columns as wide as their content. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows) {
    const cells = row.map((cell, column) => cell.padEnd(widthOf(column)));
    console.log(plain(cells.join('  ').trimEnd()));
  }
}
