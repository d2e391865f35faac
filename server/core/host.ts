/** The world, as the core sees it. The shell passes in Node's; a simulation passes in a virtual one. */
export interface Host {
  /** Monotonic milliseconds. */
  now(): number;
  /** Milliseconds since 1970. They only stamp transactions and age TTL nodes. */
  wallTime(): number;
  after(ms: number, callback: () => void): Cancel;
  /** Calls back once the input that is waiting now has been handled. Batching rests on this. */
  defer(callback: () => void): void;
  randomBytes(count: number): Buffer;
  /** Rejects when the connection is refused. */
  dial(address: Address): Promise<Socket>;
  disk: Disk;
  log(line: string): void;
  /** The server has stopped itself, with what the disk rejected with or a ServerError, and does nothing more. */
  failed(error: unknown): void;
}

export type Cancel = () => void;

export interface Address {
  host: string;
  port: number;
}

export interface Socket {
  /** Nothing is delivered before this is called. `close` comes once, and not after our own `end` or `reset`. */
  read(handlers: { data(bytes: Buffer): void; close(): void; drain(): void }): void;
  /** Returns false when the peer is not keeping up; `drain` follows. The bytes are sent all the same. */
  write(bytes: Buffer): boolean;
  setPaused(paused: boolean): void;
  /** Closes after what was written has been sent. */
  end(): void;
  /** Closes at once. */
  reset(): void;
}

/** A rejection of any of these stops the server. */
export interface Disk {
  /** The names of a folder's files. */
  list(folder: string): Promise<string[]>;
  read(path: string): AsyncIterable<Buffer>;
  /** Replaces any file of that name. With `padded`, the host may keep zeros after what was appended. */
  create(path: string, options: { padded: boolean }): Promise<DiskFile>;
  /** Writes a few bytes at the start of a file, which it makes if need be. They are not synced. */
  overwrite(path: string, bytes: Buffer): Promise<void>;
  /** Makes a file's content durable, or a folder's names. */
  sync(path: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Does nothing if the file is gone. */
  remove(path: string): Promise<void>;
}

/** The core waits for each call before it makes the next. */
export interface DiskFile {
  append(bytes: Buffer): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** Why a server cannot start or go on. Both arguments are one line each. */
export class ServerError extends Error {
  override readonly name = 'ServerError';

  constructor(
    cause: string,
    readonly nextStep: string,
  ) {
    super(cause);
  }
}

/** What a Disk rejects with. */
export function diskFailure(action: string, path: string, cause: string): ServerError {
  return new ServerError(
    `Cannot ${action} ${path}: ${cause}.`,
    "Check the disk, its free space and the folder's permissions, and start the server again.",
  );
}
