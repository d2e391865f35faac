import { count } from '../../history/format.js';
import { explain, NIGHT_LOOKS, type Night, STATUSES, tallyOf, titleOf, verdictOfNight, worstFirst } from './night.js';

/** GitHub shows no summary that is over a megabyte. */
const MOST_ROWS = 100;

/** One line, in which nothing can be read as markup. */
function text(content: string): string {
  return content.replace(/[\s\p{Cc}]+/gu, ' ').replace(/[\\`*_[\]<>|~&#$@]|:(?! )|(?<=www)\./gi, '\\$&');
}

function renderNight(night: Night): string {
  const { sign, word } = NIGHT_LOOKS[verdictOfNight(night)];
  const notable = worstFirst(night.entries).filter(({ status }) => status !== 'passed' && status !== 'not-applicable');
  const rows = notable.slice(0, MOST_ROWS).map((entry) => {
    const { status, name, command = '' } = entry;
    const cells = [`${STATUSES[status].sign} ${STATUSES[status].word}`, name, explain(entry), command];
    return `| ${cells.map(text).join(' | ')} |`;
  });
  return [
    `## ${sign} ${word}: ${text(titleOf(night))}`,
    `${tallyOf(night)}.`,
    ...night.missingShards.map((shard) => `**Shard ${shard} is missing.**`),
    rows.length > 0 && ['| Status | Run | Why | Repeat it with |', '|---|---|---|---|', ...rows].join('\n'),
    notable.length > MOST_ROWS && `Left out: ${count(notable.length - MOST_ROWS)} more.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function renderMarkdown(nights: Night[]): string {
  return nights.map((night) => `${renderNight(night)}\n\n`).join('');
}
