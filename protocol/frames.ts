import { NO_BYTES, ProtocolError } from './jute.js';

/** The unread part of a byte stream. What it has given out is never overwritten. */
export class ByteQueue {
  private bytes = NO_BYTES;
  private start = 0;
  private end = 0;

  get length(): number {
    return this.end - this.start;
  }

  push(chunk: Buffer): void {
    const { length } = this;
    if (length === 0) {
      this.bytes = chunk;
      this.start = 0;
      this.end = chunk.length;
      return;
    }
    if (this.end + chunk.length > this.bytes.length) {
      // Doubling keeps the copying linear when a large message arrives in small pieces.
      const larger = Buffer.allocUnsafe(2 * length + chunk.length);
      this.end = this.bytes.copy(larger, 0, this.start, this.end);
      this.start = 0;
      this.bytes = larger;
    }
    this.end += chunk.copy(this.bytes, this.end);
  }

  /** The int32 that far ahead, if it has arrived. */
  peekInt(offset: number): number | undefined {
    return offset + 4 <= this.length ? this.bytes.readInt32BE(this.start + offset) : undefined;
  }

  skip(count: number): void {
    this.start += count;
    if (this.start < this.end) return;
    this.bytes = NO_BYTES;
    this.start = this.end = 0;
  }

  take(count: number): Buffer {
    const { bytes, start } = this;
    const taken = start === 0 && count === bytes.length ? bytes : bytes.subarray(start, start + count);
    this.skip(count);
    return taken;
  }
}

/** Cuts a stream into frames that each follow an int32 length. */
export class FrameSplitter {
  constructor(
    private readonly maxLength: number,
    readonly queue: ByteQueue = new ByteQueue(),
  ) {}

  push(chunk: Buffer): void {
    this.queue.push(chunk);
  }

  /** The next frame's content, if all of it has arrived. Throws as soon as a length is out of bounds. */
  next(): Buffer | undefined {
    const length = this.queue.peekInt(0);
    if (length === undefined) return undefined;
    if (length < 0 || length > this.maxLength) {
      throw new ProtocolError(`a frame of ${length} bytes, where the limit is ${this.maxLength}`);
    }
    if (this.queue.length < 4 + length) return undefined;
    this.queue.skip(4);
    return this.queue.take(length);
  }
}
