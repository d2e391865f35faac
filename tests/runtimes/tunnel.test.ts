import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tunnel } from '../../runtimes/container/relay/tunnel.js';
import { runs } from '../checkers/support/seeds.js';

/** Two ends, joined by a stream that delivers this many bytes at a time. */
function ends(size = 65_536, calls = {}) {
  const towards = (end) => (bytes) => {
    for (let at = 0; at < bytes.length; at += size) end().receive(bytes.subarray(at, at + size));
  };
  const near = new Tunnel(
    towards(() => far),
    {},
  );
  const far = new Tunnel(
    towards(() => near),
    { sync() {}, ...calls },
  );
  return { near, far };
}

function listenTo(channel) {
  const heard = { text: '', closes: 0, drains: 0 };
  channel.read({
    data: (bytes) => {
      heard.text += bytes.toString('latin1');
    },
    close: () => heard.closes++,
    drain: () => heard.drains++,
  });
  return heard;
}

test('each connection gets its own bytes and then its close, however the stream is cut up', () => {
  const writes = fc.array(fc.tuple(fc.nat(2), fc.uint8Array({ maxLength: 40 })));
  const property = fc.asyncProperty(writes, fc.integer({ min: 1, max: 30 }), async (parts, size) => {
    const { near, far } = ends(size);
    const [writers, readers] = [near, far].map((end) => [0, 1, 2].map((id) => end.open(id)));
    const written = ['', '', ''];
    for (const [id, bytes] of parts) {
      writers[id].write(Buffer.from(bytes));
      written[id] += Buffer.from(bytes).toString('latin1');
    }
    for (const writer of writers) writer.end();
    await near.call('sync');
    const heard = readers.map(listenTo);
    await turn();
    expect(heard).toMatchObject(written.map((text) => ({ text, closes: 1 })));
  });
  return fc.assert(property, runs(100));
});

test('a reader that pauses holds back its own writer, and no other', async () => {
  const { near, far } = ends();
  const [slow, quick, slowReader] = [near.open(1), near.open(2), far.open(1)];
  const [ofWriter, ofSlow, ofQuick] = [slow, slowReader, far.open(2)].map(listenTo);
  slowReader.setPaused(true);
  let blocks = 1;
  while (slow.write(Buffer.alloc(65_536))) blocks++;
  quick.write(Buffer.from('through'));
  await near.call('sync');
  expect([blocks, ofSlow.text, ofWriter.drains, ofQuick.text]).toEqual([4, '', 0, 'through']);
  slowReader.setPaused(false);
  await near.call('sync');
  expect([ofSlow.text.length, ofWriter.drains]).toEqual([4 * 65_536, 1]);
});

test('a call gives its result or its error, and the end of the stream breaks all that is open', async () => {
  const refuse = () => Promise.reject(Object.assign(new Error('refused'), { code: 'ECONNREFUSED' }));
  const { near } = ends(7, { add: (a, b) => a + b, refuse, hang: () => new Promise(() => {}) });
  expect(await near.call('add', 2, 3)).toBe(5);
  await expect(near.call('refuse')).rejects.toMatchObject({ message: 'refused', code: 'ECONNREFUSED' });
  const [heard, hanging] = [listenTo(near.open(1)), near.call('hang')];
  near.fail(new Error('gone'));
  await expect(hanging).rejects.toThrow('gone');
  await expect(near.call('add', 1, 1)).rejects.toThrow('gone');
  expect(heard.closes).toBe(1);
});

test('an end that gathers makes one write of all that comes until its time is up', async () => {
  const due = [];
  const near = new Tunnel((bytes) => far.receive(bytes), {});
  const far = new Tunnel(
    (bytes) => near.receive(bytes),
    {},
    (flush) => due.push(flush),
  );
  const [writer, pieces] = [far.open(2), []];
  near.open(2).read({ data: (bytes) => pieces.push(`${bytes}`) });
  for (const text of ['abc', 'de']) {
    for (const letter of text) {
      writer.write(Buffer.from(letter));
      await turn();
    }
    expect(due).toHaveLength(1);
    due.pop()();
  }
  expect(pieces).toEqual(['abc', 'de']);
});
