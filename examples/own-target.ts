// A Target: how to configure, start and probe one node of a server that speaks ZooKeeper's protocol.
// This one starts `zooquake server`, whose script it is told:
//
//     SERVER=$PWD/dist/cli/main.js zooquake test --target examples/own-target.ts
import { probeWithSrvr, type Target, timingOf, zooCfg } from 'zooquake';

const script = process.env.SERVER;
if (!script) throw new Error('Set SERVER to the absolute path of the server.');

export default {
  subject: { name: 'my server', sha256: {} },
  capabilities: ['multi', 'read-zxid', 'sequence-counts-creates'],
  timing: timingOf,
  launch: (layout) => ({
    files: { 'zoo.cfg': zooCfg(layout, { maxClientCnxns: '0' }), 'data/myid': `${layout.id}\n` },
    command: process.execPath,
    args: [script, 'server', 'zoo.cfg'],
    filePrefixes: { log: ['log.'], snapshot: ['snapshot.'], epoch: ['currentEpoch', 'acceptedEpoch'] },
  }),
  probe: probeWithSrvr,
} satisfies Target;
