import { ERRORS, errorName } from '../../../protocol/codes.js';
import type { RequestName } from '../history/requests.js';

/** Ways for a request to end with no reply from the server. */
export type Silence = 'NotSent' | 'ConnectionLoss' | 'Timeout';

/** ZooKeeper's name for a reply's code. A server that sends ConnectionLoss must not pass for a connection that was lost. */
export function replyErrorName(code: number): string {
  return code === ERRORS.ConnectionLoss ? 'ConnectionLossReply' : errorName(code);
}

/** Replies that tell of the session or of a lost quorum, and nothing of the tree. A reader tries again on a new session. */
const BREAK_OFFS = new Set([
  'SessionExpired',
  'SessionMoved',
  'ConnectionLossReply',
  'OperationTimeout',
  'RequestTimeout',
  'Throttled',
]);

export function breaksOff(outcome: { type: string; error?: string }): boolean {
  return outcome.type === 'info' || outcome.error === 'NotSent' || BREAK_OFFS.has(outcome.error ?? '');
}

const WRITES = new Set<RequestName>(['connect', 'close', 'create', 'delete', 'setData', 'setAcl', 'multi', 'reconfig']);

/**
 * The replies that prove that a write had no effect. Any other code proves nothing: MarshallingError, for one, is
 * also raised while building the reply to a write that was applied.
 */
const REFUSALS = new Set([
  'NoNode',
  'BadVersion',
  'NoChildrenForEphemerals',
  'NodeExists',
  'NotEmpty',
  'BadArguments',
  'Unimplemented',
  'NoAuth',
  'InvalidACL',
  'NotReadOnly',
  'EphemeralOnLocalSession',
  'QuotaExceeded',
  'Throttled',
  'NewConfigNoQuorum',
  'ReconfigInProgress',
  'ReconfigDisabled',
  'SessionExpired',
]);

/**
 * Judges a request that did not succeed. Where the answer came from counts first, and then its code: only a server's
 * reply to this very request is definite.
 */
export function classify(f: RequestName, ending: { reply: string } | { silence: Silence }): 'fail' | 'info' {
  if ('silence' in ending) return ending.silence === 'NotSent' ? 'fail' : 'info';
  return !WRITES.has(f) || REFUSALS.has(ending.reply) ? 'fail' : 'info';
}
