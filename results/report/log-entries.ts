// A server's log as entries. An entry is a line, with the exception that follows it.

const STAMPED = /^\[(\d+\.\d+)\] (.*)/s;
const FRAME = /^\s+(?:at |\.\.\. )/;
const EXCEPTION = /^(?:\s*(?:Caused by|Suppressed): |[\w.$]*(?:Exception|Error)\b(?::|$))/;
const ALARM = /\b(?:ERROR|FATAL)\b|^error: |^Exception in thread|^panic: |^Traceback /;
const LAST_WORDS = 25;
/** One failure is often logged by several layers, one after another. */
const ONE_FAILURE_SECONDS = 1;

export const isFrame = (text: string): boolean => FRAME.test(text);
export const continuesEntry = (text: string): boolean => isFrame(text) || EXCEPTION.test(text);

export function parseLine(line: string): { seconds: number; text: string } {
  const [, seconds, text = line] = STAMPED.exec(line) ?? [];
  return { seconds: Number(seconds), text };
}

/** Where a reader should start: at the first error of the last failure, or else near the end. */
export function startOfFailure(lines: string[]): number {
  const parsed = lines.map(parseLine);
  const isAlarm = ({ text }: { text: string }): boolean => ALARM.test(text);
  const signs = parsed.some(isAlarm)
    ? parsed.filter(isAlarm)
    : parsed.slice(-LAST_WORDS).filter(({ text }) => EXCEPTION.test(text));
  const last = signs.at(-1);
  if (!last) return Math.max(0, lines.length - LAST_WORDS);
  return parsed.indexOf(signs.find(({ seconds }) => !(seconds < last.seconds - ONE_FAILURE_SECONDS)) ?? last);
}
