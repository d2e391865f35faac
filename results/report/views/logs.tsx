import type { VNode } from 'preact';
import { clip, instant, plural } from '../../../history/format.js';
import { withoutStamp } from '../../../history/server-log.js';
import { LeftOut, Table } from '../../html/parts.js';
import { nodeName } from '../describe.js';
import { continuesEntry, isFrame, startOfFailure } from '../log-entries.js';
import type { LogEntry } from '../logs.js';
import { LONGEST_LABEL } from './witness.js';

const MOST_LINES = 200;

function Lines({ lines }: { lines: string[] }): VNode {
  // An exception has the time of the line above it.
  const shown = (line: string, at: number): string =>
    clip(at > 0 && continuesEntry(withoutStamp(line)) ? withoutStamp(line) : line, LONGEST_LABEL);
  return <pre class="log">{lines.map(shown).join('\n')}</pre>;
}

/** The end of a log that a checker or a doubt quotes. It opens at the error, and what came before is folded away. */
export function QuotedLog({ lines }: { lines: string[] }): VNode {
  const start = startOfFailure(lines);
  const before = lines.slice(Math.max(0, start - MOST_LINES), start);
  const shown = lines.slice(start, start + MOST_LINES);
  return (
    <>
      <Lines lines={shown} />
      {before.length > 0 && (
        <details>
          <summary>The {plural(before.length, 'line')} before that</summary>
          <Lines lines={before} />
        </details>
      )}
      <LeftOut amount={lines.length - before.length - shown.length} what="line" where="result.json" />
    </>
  );
}

export function LogTable({ entries }: { entries: LogEntry[] }): VNode {
  return (
    <figure>
      <Table head={['Time', 'Node', 'Line']}>
        {entries.map(({ seconds, node, text, exception, concerned }) => (
          <tr class={concerned ? 'proves' : undefined}>
            <td class="number">
              {concerned && <b>▶ </b>}
              {instant(seconds)}
            </td>
            <td class="whole">{nodeName(node)}</td>
            <td class="wide">
              <code class="lines">{[text, ...exception.filter((line) => !isFrame(line))].join('\n')}</code>
              {exception.some(isFrame) && (
                <details>
                  <summary>The whole exception</summary>
                  <Lines lines={exception} />
                </details>
              )}
            </td>
          </tr>
        ))}
      </Table>
      <figcaption>
        A selection from that time. ▶ marks lines that name this finding's sessions or zxids. The whole logs are in the
        run's folder, under nodes/.
      </figcaption>
    </figure>
  );
}
