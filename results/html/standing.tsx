import type { VNode } from 'preact';
import type { Standing } from '../standing.js';
import { Badge, type Look, WebLink } from './parts.js';

const LOOKS: Record<Standing['kind'], Omit<Look, 'word'>> = {
  known: { sign: '●', tone: 'known' },
  regression: { sign: '↺', tone: 'bad' },
  new: { sign: '★', tone: 'bad' },
};

const asSentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, '')}.`;

/**
 * Says whether a finding is news and, if its bug is known, where to read of it and what to do. One that the site has
 * shown on an earlier night `isOld`, and is not called new again.
 */
export function StandingLine({ standing, isOld }: { standing: Standing | undefined; isOld?: boolean }): VNode | null {
  if (!standing) return null;
  const { kind, word, bug } = standing;
  return (
    <p class="standing">
      {!(isOld && kind === 'new') && <Badge look={{ ...LOOKS[kind], word }} />}{' '}
      {kind === 'new' && 'No bug in the catalog is known to have caused it.'}
      {kind === 'regression' && 'This target should have the fix, and still shows the cause of this bug: '}
      {bug && (
        <>
          {bug.link ? <WebLink address={bug.link}>{asSentence(bug.title)}</WebLink> : asSentence(bug.title)}{' '}
          <b>{asSentence(bug.remedy)}</b>
        </>
      )}
    </p>
  );
}
