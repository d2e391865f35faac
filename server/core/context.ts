import type { Config } from './config.js';
import type { Host } from './host.js';

/** What every part of one server is given. `parts` are the classes that it builds others from. */
export interface Context<Parts = unknown> {
  host: Host;
  config: Config;
  parts: Parts;
  /** Stops the server, because going on could lose or corrupt data. */
  fail(error: unknown): void;
}
