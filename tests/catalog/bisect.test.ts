import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KNOWN_RELEASES, within } from '../../systems/zookeeper/targets/releases.js';
import { bisect } from '../../tools/catalog/bisect.js';

async function search(hasBug, { releases = KNOWN_RELEASES, unjudged = [] } = {}) {
  const tried = [];
  const lines = await bisect(releases, async (release) => {
    tried.push(release);
    const decided = hasBug(release) ? 'reproduced' : 'not reproduced';
    return { outcome: unjudged.includes(release) ? 'inconclusive' : decided, runs: [] };
  });
  const changes = lines.flatMap((line) => line.changes.map(({ kind, releases }) => `${kind} ${releases.join('|')}`));
  return { tried, changes, findings: lines.flatMap((line) => line.findings) };
}

const LINE_3_4 = KNOWN_RELEASES.filter((release) => release.startsWith('3.4.'));

test('halves a line whose ends differ', async () => {
  const { tried, changes } = await search((release) => !within(release, '3.4.4'), { releases: LINE_3_4 });
  expect(changes).toEqual(['went 3.4.4']);
  expect(tried.length).toBeLessThanOrEqual(6);
});

test('finds a bug that lives in one release alone', async () => {
  expect((await search((release) => release === '3.9.3')).changes).toEqual(['came 3.9.3', 'went 3.9.4']);
});

test('finds a fix on each line that it was backported to, and on the trunk', async () => {
  const hasBug = (release) => within(release, '3.4.0', '3.5.10') || within(release, '3.6.0', '3.6.3');
  expect((await search(hasBug)).changes).toEqual(['came 3.4.0', 'went 3.5.10', 'went 3.6.3', 'went 3.7.0']);
});

test('a backported bug did not go in the next line, which branched before it', async () => {
  const hasBug = (release) => within(release, '3.8.5', '3.9.0') || within(release, '3.9.2');
  expect((await search(hasBug)).changes).toEqual(['came 3.8.5', 'came 3.9.2']);
});

test('steps around releases that cannot be judged, and names every candidate', async () => {
  const unjudged = ['3.4.0', '3.4.3', '3.4.4', '3.4.7', '3.4.14'];
  const { changes } = await search((release) => !within(release, '3.4.4'), { releases: LINE_3_4, unjudged });
  expect(changes).toEqual(['went 3.4.3|3.4.4|3.4.5']);
});

test('what was not tried before an abort is inconclusive', async () => {
  const stop = new AbortController();
  const tryRelease = async () => {
    stop.abort();
    return { outcome: 'not reproduced', runs: [] };
  };
  const [{ findings }] = await bisect(['3.7.0', '3.7.1', '3.7.2'], tryRelease, stop.signal);
  expect(findings.map(({ outcome }) => outcome)).toEqual(['inconclusive', 'inconclusive', 'not reproduced']);
});

test('wherever a bug lives and whatever cannot be judged, no release is misjudged or tried twice', async () => {
  const place = fc.nat(LINE_3_4.length);
  const property = fc.asyncProperty(place, place, fc.subarray(LINE_3_4), async (from, until, unjudged) => {
    const affected = LINE_3_4.slice(from, until);
    const { tried, findings } = await search((release) => affected.includes(release), { releases: LINE_3_4, unjudged });
    expect(new Set(tried).size).toBe(tried.length);
    for (const { release, outcome } of findings) {
      if (outcome === 'inconclusive') expect(unjudged).toContain(release);
      else expect(outcome).toBe(affected.includes(release) ? 'reproduced' : 'not reproduced');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
