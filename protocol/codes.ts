// The numbers of the client protocol.
import { namesByCode } from './jute.js';

/** Request types, which also name the types of transactions. */
export const OPCODES = {
  create: 1,
  delete: 2,
  exists: 3,
  getData: 4,
  setData: 5,
  getAcl: 6,
  setAcl: 7,
  getChildren: 8,
  sync: 9,
  ping: 11,
  getChildren2: 12,
  check: 13,
  multi: 14,
  create2: 15,
  reconfig: 16,
  checkWatches: 17,
  removeWatches: 18,
  createContainer: 19,
  deleteContainer: 20,
  createTtl: 21,
  multiRead: 22,
  auth: 100,
  setWatches: 101,
  sasl: 102,
  getEphemerals: 103,
  getAllChildrenNumber: 104,
  setWatches2: 105,
  addWatch: 106,
  whoAmI: 107,
  createSession: -10,
  closeSession: -11,
  error: -1,
} as const;
export type OpcodeName = keyof typeof OPCODES;
export const OPCODE_NAMES = namesByCode(OPCODES);

export const ERRORS = {
  Ok: 0,
  SystemError: -1,
  RuntimeInconsistency: -2,
  DataInconsistency: -3,
  ConnectionLoss: -4,
  MarshallingError: -5,
  Unimplemented: -6,
  OperationTimeout: -7,
  BadArguments: -8,
  UnknownSession: -12,
  NewConfigNoQuorum: -13,
  ReconfigInProgress: -14,
  ApiError: -100,
  NoNode: -101,
  NoAuth: -102,
  BadVersion: -103,
  NoChildrenForEphemerals: -108,
  NodeExists: -110,
  NotEmpty: -111,
  SessionExpired: -112,
  InvalidCallback: -113,
  InvalidACL: -114,
  AuthFailed: -115,
  SessionMoved: -118,
  NotReadOnly: -119,
  EphemeralOnLocalSession: -120,
  NoWatcher: -121,
  RequestTimeout: -122,
  ReconfigDisabled: -123,
  SessionClosedRequireSaslAuth: -124,
  QuotaExceeded: -125,
  Throttled: -127,
} as const;
const ERROR_NAMES = namesByCode(ERRORS);

/** `NoNode` for -101; `Error-99` for a code that has no name. */
export function errorName(code: number): string {
  return ERROR_NAMES.get(code) ?? `Error${code}`;
}

/** The xids that are not counted out by the client. */
export const XIDS = { notification: -1, ping: -2, auth: -4, setWatches: -8 } as const;

/** The `flags` of a create. */
export const CREATE_MODES = {
  persistent: 0,
  ephemeral: 1,
  'persistent-sequential': 2,
  'ephemeral-sequential': 3,
  container: 4,
  ttl: 5,
  'ttl-sequential': 6,
} as const;

export const PERMISSIONS = { read: 1, write: 2, create: 4, delete: 8, admin: 16, all: 31 } as const;

export const EVENT_TYPES = {
  None: -1,
  NodeCreated: 1,
  NodeDeleted: 2,
  NodeDataChanged: 3,
  NodeChildrenChanged: 4,
} as const;
export const EVENT_TYPE_NAMES = namesByCode(EVENT_TYPES);

/** The `state` of every event that a server sends. */
export const SYNC_CONNECTED = 3;

/** The `mode` of addWatch. */
export const WATCH_MODES = { persistent: 0, recursive: 1 } as const;

/** The `type` of checkWatches and removeWatches. */
export const WATCHER_TYPES = { children: 1, data: 2, any: 3, persistent: 4, recursive: 5 } as const;

/** The default of `jute.maxbuffer`: the longest frame that a server takes from a client. */
export const MAX_REQUEST_LENGTH = 0xfffff;
