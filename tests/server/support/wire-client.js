// A client that sends exactly what it is told to. The server's benchmark uses this too.
import { once } from 'node:events';
import net from 'node:net';
import { EVENT_TYPE_NAMES, errorName, OPCODES, XIDS } from '../../../dist/protocol/codes.js';
import { FrameSplitter } from '../../../dist/protocol/frames.js';
import { encodeFrame, Reader, Writer } from '../../../dist/protocol/jute.js';
import { readReply, writeRequest } from '../../../dist/protocol/operations.js';
import { connectRequestCodec, connectResponseCodec, watchEventCodec } from '../../../dist/protocol/records.js';

export const OPEN = [{ perms: 31, scheme: 'world', id: 'anyone' }];
const LOST = { error: 'ConnectionLoss' };

export class WireClient {
  events = [];
  lastZxid = 0n;
  #xid = 0;
  #waiting = [];
  #output = new Writer(16 * 1024);

  constructor(socket) {
    this.socket = socket.setNoDelay(true).on('error', () => {});
    this.closed = new Promise((resolve) => socket.on('close', resolve));
    this.closed.then(() => {
      for (const { resolve } of this.#waiting.splice(0)) resolve(LOST);
    });
    const frames = new FrameSplitter(2 ** 30);
    socket.on('data', (bytes) => {
      frames.push(bytes);
      for (let frame = frames.next(); frame; frame = frames.next()) this.#receive(new Reader(frame));
    });
  }

  /** `session` is the server's answer: one with a timeout of 0, or a ConnectionLoss, if it refuses. */
  static async connect(port, request = {}) {
    const client = new WireClient(net.connect(port, '127.0.0.1'));
    await once(client.socket, 'connect');
    const fresh = { lastZxidSeen: 0n, timeoutMs: 30_000, sessionId: 0n, password: Buffer.alloc(16), readOnly: false };
    client.socket.write(encodeFrame(connectRequestCodec, { ...fresh, ...request }));
    client.session = await new Promise((resolve) => client.#waiting.push({ resolve }));
    return client;
  }

  /** Resolves with `{ zxid, error }` or `{ zxid, reply }`. Calls made together leave in one write. */
  call(op, request = {}) {
    if (this.socket.destroyed) return Promise.resolve(LOST);
    if (this.#output.length === 0) process.nextTick(() => this.socket.write(this.#output.take()));
    const xid = XIDS[op] ?? ++this.#xid;
    const frame = this.#output.beginFrame();
    writeRequest(this.#output.int(xid).int(OPCODES[op]), op, request);
    this.#output.endFrame(frame);
    return new Promise((resolve) => this.#waiting.push({ op, xid, resolve }));
  }

  /** Gives the reply, or throws its error. */
  async must(op, request) {
    const { error, reply } = await this.call(op, request);
    if (error) throw new Error(`${op} gave ${error}`);
    return reply;
  }

  create(path, data = '', flags = 0) {
    return this.must('create', { path, data: Buffer.from(data), acl: OPEN, flags });
  }

  set(path, data) {
    return this.must('setData', { path, data: Buffer.from(data), version: -1 });
  }

  /** The data as text, or the name of the error. */
  async get(path) {
    const { error, reply } = await this.call('getData', { path, watch: false });
    return error ?? reply.data.toString();
  }

  #receive(reader) {
    if (this.#waiting[0] && !this.#waiting[0].op) {
      this.#waiting.shift().resolve(connectResponseCodec.read(reader));
      return;
    }
    const [xid, zxid, code] = [reader.int(), reader.long(), reader.int()];
    if (xid === XIDS.notification) {
      const { type, path } = watchEventCodec.read(reader);
      this.events.push({ type: EVENT_TYPE_NAMES.get(type), path, zxid });
      return;
    }
    const { op, xid: expected, resolve } = this.#waiting.shift();
    if (xid !== expected) throw new Error(`A reply to ${xid} came in place of one to ${expected}`);
    if (zxid > this.lastZxid) this.lastZxid = zxid;
    resolve(code === 0 ? { zxid, reply: readReply(reader, op) } : { zxid, error: errorName(code) });
  }
}
