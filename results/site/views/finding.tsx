import type { VNode } from 'preact';
import { reasonOf } from '../../campaigns/night.js';
import { StandingLine } from '../../html/standing.js';
import { standingOf } from '../../standing.js';
import type { Sighting } from '../sightings.js';

/** What was seen, whether the catalog knows it, and why the campaign expects it. */
export function Account({ sighting, isOld }: { sighting: Sighting; isOld: boolean }): VNode {
  const { message, errorLine, expected, entry } = sighting;
  return (
    <>
      <p>{message}</p>
      {errorLine && !message.includes(errorLine) && (
        <p>
          <span class="aside">The server's reason:</span> <code>{errorLine}</code>
        </p>
      )}
      <StandingLine standing={standingOf(sighting, entry.bugs)} isOld={isOld} />
      {expected && (
        <p>
          <span class="aside">The campaign expects it:</span> {reasonOf(sighting, entry) ?? 'see its file.'}
        </p>
      )}
    </>
  );
}
