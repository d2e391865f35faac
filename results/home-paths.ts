// Pages get published, and a home folder's path gives away a user's name.
import { homedir } from 'node:os';

/** A run may have been made on another machine, so the usual places count as well as this user's own. */
const USUAL_HOMES = String.raw`(?:/var|/usr)?/home/[\w.@-]*\w|/Users/[\w.@-]*\w|/root|[A-Z]:\\Users\\[\w.@-]*\w`;
const OWN_HOME = homedir().length > 1 ? `${homedir().replace(/[^\w/]/g, '\\$&')}|` : '';
const HOME = new RegExp(String.raw`(?<![\w.~-])(?:${OWN_HOME}${USUAL_HOMES})(?![\w-])`, 'g');
/** Where the store was is of no use to a reader. */
const WAY_TO_NODES = /(?<=^|[\s=('])\/\S*\/(?=nodes\/n\d+(?:\/|\s|$))/g;

/** For text that names files, such as a log line. A znode's path must not pass through it. */
export function withoutHome(text: string): string {
  return text.replace(WAY_TO_NODES, '').replace(HOME, '~');
}

/** The command still runs, for the user whose home that was. */
export function commandWithoutHome(command: string): string {
  return command.replace(HOME, (_, at: number) => {
    const before = command.slice(0, at);
    const isQuoted = before.replace(/'[^']*'|\\./gs, '').includes("'");
    if (isQuoted) return `'"$HOME"'`;
    return before.endsWith(' ') ? '~' : '"$HOME"';
  });
}
