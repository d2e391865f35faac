/** What a server logs when another program has one of its ports. */
export const TAKEN_PORT = /Address already in use|EADDRINUSE/i;

/** The last line of a node's log when it was its container that ended, along with all the others of the run. */
export const ENGINE_ENDED = 'zooquake: the engine ended the containers of this run';

const EXCEPTION = /^[\w.$]*(Exception|Error)\b/;
const LAST_WORDS = 25;

export const withoutStamp = (line: string): string => line.replace(/^\[[\d.]+\] /, '');

/** Why a server ended, in its own words: the last error that it logged, with that error's exception. */
export function lastErrorIn(log: readonly string[]): string | undefined {
  const lines = log.map((line) => withoutStamp(line).trim());
  const isError = (line = ''): boolean => /\b(ERROR|FATAL)\b|^error: /.test(line);
  return (
    lines.findLast((line, at) => isError(lines[at - 1]) && EXCEPTION.test(line)) ??
    lines.findLast(isError) ??
    lines.slice(-LAST_WORDS).findLast((line) => EXCEPTION.test(line))
  );
}
