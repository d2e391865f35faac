import type { Whereabouts } from '../connect/connect-string.js';
import { surveyEnsemble } from '../connect/survey.js';
import { realEnv } from '../runtimes/real-env.js';
import type { Target } from '../target.js';
import { probeWithSrvr } from './srvr.js';

/** An ensemble that is already running, as it shows itself to a client. */
export async function foreignTarget(where: Whereabouts, signal?: AbortSignal): Promise<Target> {
  const { versions, capabilities, timing } = await surveyEnsemble(realEnv(0), where, signal);
  const isZooKeeper = versions.length > 0;
  return {
    subject: {
      name: isZooKeeper ? `a running ensemble of version ${versions.join(' and ')}` : 'a running ensemble',
      sha256: {},
    },
    capabilities,
    timing: () => timing,
    launch: () => ({ files: {}, command: '', args: [] }),
    probe: isZooKeeper ? probeWithSrvr : async () => 'unknown',
  };
}
