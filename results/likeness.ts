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

/** Where the evidence is a server's log: the server's own reason, which is the first exception under an error. */
export function errorLineOf({ evidence }: Pick<Anomaly, 'evidence'>): string | undefined {
  if (evidence?.kind !== 'log') return undefined;
  const lines = evidence.lines.map((line) => line.replace(/^\[[\d.]+\] /, ''));
  const isError = (line = ''): boolean => /\b(ERROR|FATAL)\b/.test(line);
  // An error with no exception, such as a digest mismatch, is seldom what stopped the server.
  return (
    lines.find((line, at) => isError(lines[at - 1]) && /^[\w.$]+(Exception|Error)\b/.test(line)) ?? lines.find(isError)
  );
}

/** The words that tell a finding from others of its type: the reason in the log, or how replicas differ. */
export function hallmarkOf(finding: Pick<Anomaly, 'message' | 'evidence'>): string {
  return errorLineOf(finding) ?? (finding.evidence?.kind === 'replicas' ? finding.message : '');
}

/** Equal for like findings. */
export function likenessOf(finding: Pick<Anomaly, 'type' | 'message' | 'evidence'>): string {
  return JSON.stringify([finding.type, shapeOf(hallmarkOf(finding))]);
}
