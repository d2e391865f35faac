import { once } from 'node:events';
import net from 'node:net';
import { OPCODE_NAMES } from '../../protocol/codes.js';
import { FrameSplitter } from '../../protocol/frames.js';
import { Reader, Writer } from '../../protocol/jute.js';
import { operationName, readReply, writeReply } from '../../protocol/operations.js';

const framed = (bytes) => Buffer.concat([new Writer().int(bytes.length).take(), bytes]);

/** One frame from the server, and ways to falsify it. Each gives the frames to send in its place. */
class Reply {
  constructor(bytes, requests) {
    const reader = new Reader(bytes);
    Object.assign(this, { bytes, xid: reader.int(), zxid: reader.long(), error: reader.int() });
    const opcode = requests.get(this.xid);
    this.op = this.xid === -1 ? 'event' : OPCODE_NAMES.get(opcode);

    if (this.error === 0 && operationName(opcode)) this.body = readReply(reader, this.op);
  }

  with({ xid = this.xid, zxid = this.zxid, error = this.error }) {
    const header = new Writer().int(xid).long(zxid).int(error).take();
    return [error === 0 ? Buffer.concat([header, this.bytes.subarray(16)]) : header];
  }

  saying(change) {
    const writer = new Writer().raw(this.bytes.subarray(0, 16));
    writeReply(writer, this.op, { ...this.body, ...change });
    return [writer.take()];
  }

  withStat(change) {
    return this.saying({ stat: { ...this.body.stat, ...change } });
  }
}

/**
 * Stands before an honest server. `lie` gives the frames that take a reply's place, or nothing to let it pass. It is
 * silent until a connection has named a path of the run, so that setting up and clearing away go well.
 */
export async function lyingProxy({ port }, lie) {
  const proxy = net.createServer((client) => {
    const server = net.connect(port, '127.0.0.1');
    const [calls, replies] = [new FrameSplitter(2 ** 30), new FrameSplitter(2 ** 30)];
    const requests = new Map();
    const state = { isCommand: undefined, timeoutMs: undefined, isOpen: false, isInRun: false };
    for (const [one, other] of [
      [client, server],
      [server, client],
    ])
      one
        .setNoDelay()
        .on('error', () => {})
        .on('close', () => other.end());
    client.on('data', (bytes) => {
      server.write(bytes);
      state.isCommand ??= bytes[0] !== 0;
      if (state.isCommand) return;
      calls.push(bytes);
      for (let frame = calls.next(); frame; frame = calls.next()) {
        if (state.timeoutMs === undefined) state.timeoutMs = frame.readInt32BE(12);
        else {
          state.isInRun ||= /\/zooquake-[\da-f]+\/zooquake(?!-)/.test(frame.toString('latin1'));
          requests.set(frame.readInt32BE(0), frame.readInt32BE(4));
        }
      }
    });
    server.on('data', (bytes) => {
      if (state.isCommand) return void client.write(bytes);
      replies.push(bytes);
      for (let frame = replies.next(); frame; frame = replies.next()) {
        const reply = state.isOpen && Object.assign(new Reply(frame, requests), { timeoutMs: state.timeoutMs });
        const told = reply && (state.isInRun || reply.op === 'closeSession') && lie(reply);
        state.isOpen = true;
        if (told === 'hang up') return void client.destroy();
        for (const each of told || [frame]) client.write(framed(each));
      }
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${proxy.address().port}`, close: () => void proxy.close() };
}
