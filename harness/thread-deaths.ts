import { withoutStamp } from '../history/server-log.js';
import type { Clock } from './env.js';

/** How a JVM, and ZooKeeper's own handlers, begin the report of an exception that nothing caught. */
const THREAD_DEATH =
  /^Exception in thread "|Exception occurr?ed from thread |Severe unrecoverable error, from thread|Thread Thread\[.*\] died/;
const MOST_LINES = 10;
/** A stack trace is written in one go, but may be read in pieces. */
const GATHERING_MS = 50;

/** Gives a listener for a server's log, which reports each uncaught exception with its first frames. */
export function threadDeathListener(clock: Clock, report: (lines: string[]) => void): (line: string) => void {
  let lines: string[] | undefined;
  return (line) => {
    if (THREAD_DEATH.test(withoutStamp(line))) {
      const own = [line];
      lines = own;
      clock.after(GATHERING_MS, () => report(own));
    } else if (lines && lines.length < MOST_LINES && (lines.length === 1 || /^\s+at /.test(withoutStamp(line)))) {
      lines.push(line);
    } else lines = undefined;
  };
}
