import type { RequestName } from '../../history/requests.js';

/** Ways for a request to end with no reply from the server. */
export type Silence = 'NotSent' | 'ConnectionLoss' | 'Timeout';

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
