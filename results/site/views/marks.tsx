// Statuses as signs alone, where a table has no room for words.
import type { VNode } from 'preact';
import { byStatus, type Entry, STATUSES, type Status } from '../../campaigns/night.js';
import type { Look } from '../../html/parts.js';

export function Mark({ look, label, address }: { look: Look; label: string; address: string }): VNode {
  return (
    <a class={`badge mark ${look.tone}`} href={address} title={label} aria-label={label}>
      {look.sign}
    </a>
  );
}

/** What the signs of these entries mean. */
export function Legend({ entries, words }: { entries: Entry[]; words?: Partial<Record<Status, string>> }): VNode {
  return (
    <figcaption class="legend">
      {byStatus(entries).map(([{ status }]) => (
        <span>
          <span class={`badge mark ${STATUSES[status].tone}`}>{STATUSES[status].sign}</span>{' '}
          {words?.[status] ?? STATUSES[status].word}
        </span>
      ))}
    </figcaption>
  );
}
