import { ByteQueue } from './frames.js';
import { decode, ProtocolError } from './jute.js';
import {
  ACL_NUMBER_AND_STAT_LENGTH,
  PACKET_NAMES,
  PACKET_TYPES,
  type QuorumPacket,
  quorumPacketCodec,
  SNAPSHOT_SIGNATURE,
} from './quorum.js';

/** The `raw` bytes of all pieces, joined, are the stream itself. */
export type QuorumPiece =
  { kind: 'packet'; packet: QuorumPacket; raw: Buffer } | { kind: 'snapshot'; raw: Buffer; last: boolean };

const DATA_LENGTH_OFFSET = 12;
const MAX_IDENTITIES = 1000;

/** A walk yields `READ_COUNT` to be given the next int32, or else a number of bytes to pass over. */
type Walk = Generator<number, void, number>;
const READ_COUNT = -1;

function* walkSnapshot(): Walk {
  yield 12 * (yield READ_COUNT);
  for (let lists = yield READ_COUNT; lists > 0; lists--) {
    yield 8;
    for (let entries = yield READ_COUNT; entries > 0; entries--) {
      yield 4;
      yield yield READ_COUNT;
      yield yield READ_COUNT;
    }
  }
  // The root's path is empty, so the only path of one byte is the "/" that ends the znodes.
  for (let pathLength = yield READ_COUNT; pathLength !== 1; pathLength = yield READ_COUNT) {
    yield pathLength;
    yield (yield READ_COUNT) + ACL_NUMBER_AND_STAT_LENGTH;
  }
  yield 1;
  if ((yield READ_COUNT) !== SNAPSHOT_SIGNATURE.length) throw new ProtocolError('a snapshot lacks its signature');
  yield SNAPSHOT_SIGNATURE.length;
}

/** Cuts one direction of a quorum link into packets, and into chunks of the unframed snapshot that follows a SNAP. */
export class QuorumSplitter {
  private snapshot: { walk: Walk; step: number } | undefined;

  constructor(
    private readonly maxPacketLength: number = 256 * 2 ** 20,
    private readonly queue: ByteQueue = new ByteQueue(),
  ) {}

  push(chunk: Buffer): void {
    this.queue.push(chunk);
  }

  /** The next piece, if there is one yet. Throws a ProtocolError for a stream that is not a quorum link's. */
  next(): QuorumPiece | undefined {
    if (this.snapshot) return this.nextOfSnapshot(this.snapshot);
    const length = this.packetLength();
    if (length === undefined || length > this.queue.length) return undefined;
    const raw = this.queue.take(length);
    const packet = decode(quorumPacketCodec, raw);
    if (packet.type === PACKET_TYPES.SNAP) this.snapshot = { walk: walkSnapshot(), step: 0 };
    return { kind: 'packet', packet, raw };
  }

  private packetLength(): number | undefined {
    const type = this.queue.peekInt(0);
    if (type === undefined) return undefined;
    if (!PACKET_NAMES.has(type)) throw new ProtocolError(`a quorum packet of unknown type ${type}`);
    const dataEnd = this.endOfBuffer(DATA_LENGTH_OFFSET);
    if (dataEnd === undefined) return undefined;
    const identities = this.countAt(dataEnd, MAX_IDENTITIES);
    if (identities === undefined) return undefined;
    let end: number | undefined = dataEnd + 4;
    for (let strings = 2 * identities; strings > 0 && end !== undefined; strings--) end = this.endOfBuffer(end);
    return end;
  }

  private endOfBuffer(offset: number): number | undefined {
    const length = this.countAt(offset, this.maxPacketLength - offset);
    return length === undefined ? undefined : offset + 4 + length;
  }

  /** Null counts as none. */
  private countAt(offset: number, limit: number): number | undefined {
    const count = this.queue.peekInt(offset);
    if (count === undefined) return undefined;
    if (count < -1 || count > limit) throw new ProtocolError(`a length of ${count}, where the limit is ${limit}`);
    return Math.max(count, 0);
  }

  private nextOfSnapshot(snapshot: { walk: Walk; step: number }): QuorumPiece | undefined {
    let walked = 0;
    for (;;) {
      let count: number | undefined = 0;
      if (snapshot.step === READ_COUNT) {
        count = this.countAt(walked, this.maxPacketLength);
        if (count === undefined) break;
        walked += 4;
      } else {
        const passed = Math.min(snapshot.step, this.queue.length - walked);
        walked += passed;
        snapshot.step -= passed;
        if (snapshot.step > 0) break;
      }
      const next = snapshot.walk.next(count);
      if (next.done) {
        this.snapshot = undefined;
        break;
      }
      snapshot.step = next.value;
    }
    return walked === 0 ? undefined : { kind: 'snapshot', raw: this.queue.take(walked), last: !this.snapshot };
  }
}
