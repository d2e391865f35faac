import { randomBytes } from 'node:crypto';
import type { Target } from '../../../harness/target.js';
import { realEnv } from '../../../runtimes/real-env.js';
import type { ConnectTarget } from '../connect/connect-string.js';
import { surveyEnsemble } from '../connect/survey.js';
import type { Credentials } from '../security/credentials.js';
import { probeWithSrvr } from './srvr.js';

/** An ensemble that is already running, as it shows itself to a client. */
export async function foreignTarget(
  where: ConnectTarget,
  credentials: Credentials,
  signal?: AbortSignal,
): Promise<Target> {
  const { versions, capabilities, timing } = await surveyEnsemble(realEnv(0), { ...where, credentials }, signal);
  const isZooKeeper = versions.length > 0;
  return {
    subject: {
      name: isZooKeeper ? `a running ensemble of version ${versions.join(' and ')}` : 'a running ensemble',
      sha256: {},
    },
    capabilities,
    access: credentials,
    timing: () => timing,
    // Not from the seed, since two runs of one seed may share an ensemble.
    running: { addresses: where.addresses, subtree: `${where.chroot}/zooquake-${randomBytes(8).toString('hex')}` },
    probe: isZooKeeper ? probeWithSrvr : async () => 'unknown',
  };
}
