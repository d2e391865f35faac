import type { VNode } from 'preact';
import { type Night, nameOf } from '../../campaigns/night.js';
import type { Children } from '../../html/parts.js';
import type { Links } from '../addresses.js';

export interface Neighbours {
  before?: Night;
  after?: Night;
}

/** Spaced by text and not by styles, since it also stands in reports that bring older styles. */
export function WayBack(
  props: { campaign: string | undefined; links: Links; isArchive?: boolean } & Neighbours & Partial<Children>,
): VNode {
  const { campaign, links, isArchive, before, after, children } = props;
  const ways = [
    <a href={links.front}>Front page</a>,
    !isArchive && <a href={links.archive(campaign)}>All nights of {nameOf(campaign)}</a>,
    children,
    before && (
      <a rel="prev" href={links.night(before)}>
        ← Night before, {before.date}
      </a>
    ),
    after && (
      <a rel="next" href={links.night(after)}>
        Night after, {after.date} →
      </a>
    ),
  ];
  return (
    <nav class="aside" aria-label="The site">
      {ways.filter(Boolean).flatMap((way, at) => (at > 0 ? [' · ', way] : [way]))}
    </nav>
  );
}
