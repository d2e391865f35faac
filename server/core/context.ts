import type { Gateway } from './clients/gateway.js';
import type { Watches } from './clients/watches.js';
import type { Config } from './config.js';
import type { Host } from './host.js';
import type { Follower } from './replication/follower.js';
import type { Leader } from './replication/leader.js';
import type { Preparer } from './replication/preparer.js';
import type { Recruiter } from './replication/recruiter.js';
import type { Replica } from './replication/replica.js';
import type { SessionTracker } from './replication/session-tracker.js';
import type { Storage } from './storage/storage.js';

/** The classes that a server is built from. They are its seams: a subclass can override one protected decision. */
export interface Parts {
  Storage: typeof Storage;
  Replica: typeof Replica;
  Leader: typeof Leader;
  Recruiter: typeof Recruiter;
  Follower: typeof Follower;
  Preparer: typeof Preparer;
  SessionTracker: typeof SessionTracker;
  Gateway: typeof Gateway;
  Watches: typeof Watches;
}

/** What every part of one server is given. */
export interface Context {
  host: Host;
  config: Config;
  parts: Parts;
  /** Stops the server, because going on could lose or corrupt data. */
  fail(error: unknown): void;
}
