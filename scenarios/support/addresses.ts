import type { Settings } from '../../harness/target.js';
import type { NodeId } from '../../history/ids.js';
import type { Stage } from './stage.js';

/** As on Kubernetes: a server that cannot bind its election port tries for ever, and does not exit after three tries. */
export const LATE_NAME_SETTINGS: Settings = { electionPortBindRetry: '0' };

/** Forms the ensemble, and restarts this node while its own name does not resolve yet, as that of a new pod. */
export async function restartBeforeItsName(stage: Stage, late: NodeId): Promise<void> {
  const { cluster } = stage;
  await stage.form();
  await cluster.kill(late);
  const hidden = cluster.names.hide(late);
  await stage.step(`node ${late} restarts before its name resolves, and cannot bind its election port`, async () => {
    await cluster.start(late);
    await stage.until(() => cluster.log(late).some((line) => line.includes('Unresolved address')));
  });
  await stage.step('its name appears', () => hidden.lift());
}
