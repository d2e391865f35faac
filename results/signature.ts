// The one definition of "the same finding", for hunts, campaigns and the site.
import type { Anomaly } from '../history/result.js';
import { withoutStamp } from '../history/server-log.js';

const PARTICULARS = /"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\S*[/\d]\S*/g;

/** Where the evidence is a server's log: the server's own reason, which is the first exception under an error. */
export function errorLineOf({ evidence }: Pick<Anomaly, 'evidence'>): string | undefined {
  if (evidence?.kind !== 'log') return undefined;
  const lines = evidence.lines.map(withoutStamp);
  const isError = (line = ''): boolean => /\b(ERROR|FATAL)\b/.test(line);
  // An error with no exception, such as a digest mismatch, is seldom what stopped the server.
  return (
    lines.find((line, at) => isError(lines[at - 1]) && /^[\w.$]+(Exception|Error)\b/.test(line)) ?? lines.find(isError)
  );
}

/** What tells a finding from others of its type. */
export interface Traits {
  type: string;
  /** The server's own reason, from its log. */
  errorLine?: string;
  /** In what replicas differ. */
  difference?: string;
}

export function traitsOf({ type, cause, evidence }: Anomaly): Traits {
  return { type, errorLine: errorLineOf({ evidence }), difference: evidence?.kind === 'replicas' ? cause : undefined };
}

/** Equal for findings that are likely to be one bug. It leaves out the log line's paths, ids and numbers. */
export function signatureOf({ type, errorLine = '', difference }: Traits): string {
  const [sentence = ''] = errorLine.replace(/"(?:[^"\\]|\\.)*"/g, '0').split(/\.(?: |$)/);
  // However many nodes or clients it lists.
  const shape = sentence.replace(PARTICULARS, '#').replace(/(?:(\w+?)s? )?#(?: (?:and |or )?(?:\1 )?#)*/g, '$1 #');
  return JSON.stringify([type, shape, difference]);
}
