// Jute is ZooKeeper's serialization: big-endian integers, and a length before each buffer, string and list.

/** Bytes that are not what the protocol allows at this point. */
export class ProtocolError extends Error {
  override readonly name = 'ProtocolError';
}

export interface Codec<T> {
  read(reader: Reader): T;
  write(writer: Writer, value: T): void;
}

export const NO_BYTES: Buffer = Buffer.alloc(0);

const FIRST_BLOCK_SIZE = 512;
const TWO_TO_32 = 2 ** 32;
// Passing through a DataView is several times faster than Buffer's own bigint methods.
const scratch = new DataView(new ArrayBuffer(8));

export class Reader {
  constructor(
    readonly bytes: Buffer,
    public offset = 0,
  ) {}

  get remaining(): number {
    return this.bytes.length - this.offset;
  }

  bool(): boolean {
    return this.bytes[this.advance(1)] !== 0;
  }

  int(): number {
    const at = this.advance(4);
    const { bytes } = this;
    return (
      ((bytes[at] as number) << 24) |
      ((bytes[at + 1] as number) << 16) |
      ((bytes[at + 2] as number) << 8) |
      (bytes[at + 3] as number)
    );
  }

  long(): bigint {
    scratch.setInt32(0, this.int());
    scratch.setInt32(4, this.int());
    return scratch.getBigInt64(0);
  }

  /** A long that holds a time or a duration, which a number carries exactly. */
  millis(): number {
    return this.int() * TWO_TO_32 + (this.int() >>> 0);
  }

  /** Shares memory with the input: copy what you keep for long. */
  buffer(): Buffer | null {
    const length = this.length();
    return length === -1 ? null : this.raw(length);
  }

  /** Null reads as the empty string. */
  string(): string {
    const start = this.advance(Math.max(this.length(), 0));
    return this.bytes.toString('utf8', start, this.offset);
  }

  /** A buffer as a string of one character a byte, which takes far less memory to keep than a Buffer. */
  binary(): string | null {
    const length = this.length();
    return length === -1 ? null : this.bytes.toString('latin1', this.advance(length), this.offset);
  }

  /** Null reads as the empty list. */
  list<T>(item: Pick<Codec<T>, 'read'>): T[] {
    const items: T[] = [];
    for (let left = this.length(); left > 0; left--) items.push(item.read(this));
    return items;
  }

  raw(length: number = this.remaining): Buffer {
    return this.bytes.subarray(this.advance(length), this.offset);
  }

  private length(): number {
    const length = this.int();
    if (length < -1 || length > this.remaining) {
      throw new ProtocolError(`a length of ${length} at byte ${this.offset - 4}, with ${this.remaining} bytes left`);
    }
    return length;
  }

  private advance(count: number): number {
    const start = this.offset;
    if (start + count > this.bytes.length) {
      throw new ProtocolError(`a record that ends at byte ${this.bytes.length}, within a field of ${count} bytes`);
    }
    this.offset = start + count;
    return start;
  }
}

/** Grows as needed, and can go on after `take`: what was taken is never overwritten. */
export class Writer {
  private bytes: Buffer;
  private start = 0;
  private end = 0;

  constructor(private readonly blockSize = 256) {
    this.bytes = NO_BYTES;
  }

  /** How many bytes were written since the last `take`. */
  get length(): number {
    return this.end - this.start;
  }

  bool(value: boolean): this {
    const at = this.reserve(1);
    this.bytes[at] = value ? 1 : 0;
    return this;
  }

  int(value: number): this {
    this.put(this.reserve(4), value);
    return this;
  }

  long(value: bigint): this {
    scratch.setBigInt64(0, value);
    const at = this.reserve(8);
    this.put(at, scratch.getInt32(0));
    this.put(at + 4, scratch.getInt32(4));
    return this;
  }

  millis(value: number): this {
    return this.int(Math.floor(value / TWO_TO_32)).int(value % TWO_TO_32);
  }

  buffer(value: Uint8Array | null): this {
    return value === null ? this.int(-1) : this.int(value.length).raw(value);
  }

  string(value: string): this {
    const length = Buffer.byteLength(value);
    const at = this.int(length).reserve(length);
    this.bytes.write(value, at);
    return this;
  }

  binary(value: string | null): this {
    if (value === null) return this.int(-1);
    const at = this.int(value.length).reserve(value.length);
    this.bytes.write(value, at, 'latin1');
    return this;
  }

  list<T>(item: Pick<Codec<T>, 'write'>, values: readonly T[]): this {
    this.int(values.length);
    for (const value of values) item.write(this, value);
    return this;
  }

  raw(value: Uint8Array): this {
    const at = this.reserve(value.length);
    this.bytes.set(value, at);
    return this;
  }

  /** Leaves room for a length. Give the result to `endFrame` once the content is written. */
  beginFrame(): number {
    return this.int(0).length;
  }

  endFrame(mark: number): this {
    this.put(this.start + mark - 4, this.length - mark);
    return this;
  }

  /** Gives what was written, and starts afresh. */
  take(): Buffer {
    const written = this.bytes.subarray(this.start, this.end);
    this.start = this.end;
    // One large message must not tie up its memory for as long as the writer lives.
    if (this.bytes.length > 4 * this.blockSize) {
      this.bytes = NO_BYTES;
      this.start = this.end = 0;
    }
    return written;
  }

  private put(at: number, value: number): void {
    const { bytes } = this;
    bytes[at] = value >> 24;
    bytes[at + 1] = value >> 16;
    bytes[at + 2] = value >> 8;
    bytes[at + 3] = value;
  }

  private reserve(count: number): number {
    if (this.end + count > this.bytes.length) {
      const { length } = this;
      // Blocks begin small, since many a connection says a few words and closes.
      const block = Math.min(this.blockSize, Math.max(FIRST_BLOCK_SIZE, 4 * this.bytes.length));
      const larger = Buffer.allocUnsafe(Math.max(block, 2 * length + count));
      if (length > 0) this.bytes.copy(larger, 0, this.start, this.end);
      this.bytes = larger;
      this.start = 0;
      this.end = length;
    }
    const at = this.end;
    this.end += count;
    return at;
  }
}

export const stringCodec: Codec<string> = {
  read: (reader) => reader.string(),
  write: (writer, value) => writer.string(value),
};

export function encode<T>(codec: Codec<T>, value: T): Buffer {
  const writer = new Writer();
  codec.write(writer, value);
  return writer.take();
}

/** With its length before it, as the client and election ports want it. */
export function encodeFrame<T>(codec: Codec<T>, value: T): Buffer {
  const writer = new Writer();
  const frame = writer.beginFrame();
  codec.write(writer, value);
  return writer.endFrame(frame).take();
}

/** Bytes left over are ignored, as ZooKeeper ignores them: later releases add fields at the end. */
export function decode<T>(codec: Codec<T>, bytes: Buffer): T {
  return codec.read(new Reader(bytes));
}

/** The names of a table of codes, by code. */
export function namesByCode<Name extends string>(codes: Record<Name, number>): Map<number, Name> {
  return new Map(Object.entries<number>(codes).map(([name, code]) => [code, name as Name]));
}
