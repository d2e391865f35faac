import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { cached } from '../../runtimes/cache.js';
import { scratchFolder } from '../support/cli.js';
import { setEnvironment } from '../support/environment.js';

const slot = (name) => ({ shelf: 'things', name, title: `thing ${name}` });
const writing = (text) => vi.fn(async (folder) => writeFileSync(join(folder, 'a.jar'), text));

/** A build that has begun, and ends when it is told to. */
async function slowBuild(name, preparation) {
  let finish;
  let result;
  await new Promise((begun) => {
    const build = async (folder) => {
      writeFileSync(join(folder, 'a.jar'), 'slow');
      await new Promise((resolve) => {
        finish = resolve;
        begun();
      });
    };
    result = cached(slot(name), build, preparation);
  });
  return { finish, result };
}

describe('the cache', () => {
  let shelf;
  beforeEach(() => {
    const home = scratchFolder();
    shelf = join(home, 'zooquake/things');
    setEnvironment({ XDG_CACHE_HOME: home });
  });

  it('has runs wait for one build of an entry, and say so, while other entries go ahead', async () => {
    const first = await slowBuild('x');
    const [build, progress] = [writing('second'), vi.fn()];
    const second = cached(slot('x'), build, { progress });
    await expect.poll(() => progress.mock.calls).toEqual([['Waiting for another run, which is preparing thing x']]);
    expect(Object.keys((await cached(slot('y'), writing('other'))).sha256)).toEqual(['a.jar']);

    first.finish();
    expect(await second).toEqual(await first.result);
    expect(build).not.toHaveBeenCalled();
    expect(readdirSync(shelf)).toEqual(['x', 'y']);
  });

  it('stops waiting on Ctrl-C', async () => {
    const first = await slowBuild('x');
    const interrupt = new AbortController();
    const waiting = cached(slot('x'), writing(''), { signal: interrupt.signal, progress: () => interrupt.abort() });
    await expect(waiting).rejects.toThrow('aborted');
    first.finish();
    await first.result;
  });

  it.each([
    ['a cut file', (folder) => writeFileSync(join(folder, 'a.jar'), 'who')],
    ['a missing file', (folder) => rmSync(join(folder, 'a.jar'))],
    ['a stray file', (folder) => writeFileSync(join(folder, 'b.jar'), '')],
    ['a missing list', (folder) => rmSync(join(folder, 'sha256.json'))],
  ])('builds an entry again after %s, and only then', async (_, damage) => {
    const build = writing('whole');
    const entry = await cached(slot('x'), build);
    await cached(slot('x'), build);
    damage(entry.folder);
    expect(await cached(slot('x'), build)).toEqual(entry);
    expect([build.mock.calls.length, readFileSync(join(entry.folder, 'a.jar'), 'utf8')]).toEqual([2, 'whole']);
  });

  it('keeps nothing of a failed build, and gets past the lock and the draft of a killed one', async () => {
    await expect(cached(slot('x'), () => Promise.reject(new Error('no network')))).rejects.toThrow('no network');
    expect(readdirSync(shelf)).toEqual([]);
    for (const name of ['x.lock', 'x.draft-abcdef']) {
      mkdirSync(join(shelf, name));
      utimesSync(join(shelf, name), 1, 1);
    }
    await cached(slot('x'), writing('whole'));
    expect(readdirSync(shelf)).toEqual(['x']);
  });

  it("leaves another run's entry alone when it has lost its lock", async () => {
    const first = await slowBuild('x');
    rmSync(join(shelf, 'x.lock'), { recursive: true });
    const second = await cached(slot('x'), writing('second'));
    first.finish();
    expect(await first.result).toEqual(second);
  });

  it('names a cache that cannot be written', async () => {
    const file = join(scratchFolder(), 'file');
    writeFileSync(file, '');
    setEnvironment({ XDG_CACHE_HOME: file });
    const refusal = { name: 'InputError', nextStep: expect.stringContaining('XDG_CACHE_HOME') };
    await expect(cached(slot('x'), writing(''))).rejects.toMatchObject(refusal);
  });
});
