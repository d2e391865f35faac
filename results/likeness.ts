// Tells whether findings of different runs are likely to be the same bug.
import type { Anomaly } from '../history/result.js';

const PARTICULARS = /"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\S*[/\d]\S*/g;

/** The first sentence of a message without its paths, ids, numbers and data, which differ from run to run. */
export function shapeOf(message: string): string {
  const [sentence = ''] = message.replace(/"(?:[^"\\]|\\.)*"/g, '0').split(/\.(?: |$)/);
  return (
    sentence
      .replace(PARTICULARS, '#')
      // However many nodes or clients it lists.
      .replace(/(?:(\w+?)s? )?#(?: (?:and |or )?(?:\1 )?#)*/g, '$1 #')
  );
}

/** Where the evidence is a server's log: the server's own reason, which is the exception under its first error. */
export function errorLineOf({ evidence }: Pick<Anomaly, 'evidence'>): string | undefined {
  if (evidence?.kind !== 'log') return undefined;
  const lines = evidence.lines.map((line) => line.replace(/^\[[\d.]+\] /, ''));
  const error = lines.findIndex((line) => /\b(ERROR|FATAL)\b/.test(line));
  if (error < 0) return undefined;
  return /^[\w.$]+(Exception|Error)\b/.test(lines[error + 1] ?? '') ? lines[error + 1] : lines[error];
}

/** Equal for like findings: of one type, with one reason in the log or one kind of difference between replicas. */
export function likenessOf(finding: Pick<Anomaly, 'type' | 'message' | 'evidence'>): string {
  const difference = finding.evidence?.kind === 'replicas' ? finding.message : '';
  return JSON.stringify([finding.type, shapeOf(errorLineOf(finding) ?? difference)]);
}
