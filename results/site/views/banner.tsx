import { render } from 'preact-render-to-string';
import { distinct } from '../../../history/collections.js';
import { type Entry, type Night, reasonOf, STATUSES } from '../../campaigns/night.js';
import { Badge } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import { type Neighbours, WayBack } from './way-back.js';

/** What stands above a report in the site: the way back, and what the campaign made of the run. */
export function renderBanner(night: Night, entry: Entry, neighbours: Neighbours, links: Links): string {
  const findings = entry.findings.filter(({ run }) => run === entry.run);
  const expected = findings.filter((finding) => finding.expected);
  const reasons = distinct(expected.flatMap((finding) => reasonOf(finding, entry) ?? []));
  const typesOf = (some: typeof findings): string => distinct(some.map(({ type }) => type)).join(', ');
  const unexpected = typesOf(findings.filter((finding) => !finding.expected));
  return render(
    <div id="site">
      <WayBack campaign={night.campaign} links={links} {...neighbours}>
        <a href={`${links.night(night)}#${entry.digest}`}>This night, {night.date}</a>
      </WayBack>
      {expected.length > 0 && (
        <p>
          <Badge look={{ ...STATUSES.expected, word: 'expected' }} /> The campaign expects {typesOf(expected)} here
          {reasons.length > 0 ? `: ${reasons.join('; ').replace(/\.$/, '')}.` : '.'}
          {unexpected && <b> It does not expect {unexpected}.</b>}
        </p>
      )}
      {findings.length === 0 && entry.status !== 'passed' && (
        <p>
          <Badge look={STATUSES[entry.status]} /> {entry.remark}
        </p>
      )}
    </div>,
  );
}
