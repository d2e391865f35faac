import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Launch, NodeLayout, Target } from '../../harness/target.js';
import { immXml } from './imm-xml.js';
import type { Installation } from './installation.js';
import { type AgentRequest, CONTROLLER, NODES } from './model.js';

/** In the built tree even when we run from source. */
const AGENT = join(dirname(createRequire(import.meta.url).resolve('zooquake')), 'systems/opensaf/agent/main.js');

/**
 * OpenSAF is made to own its machine: parts of it kill processes by name and reboot. So a node gets mounts and process
 * ids of its own, besides the runtime's network, and the kernel's trigger for a reboot is covered.
 */
const OWN_NAMESPACES = [
  '--user',
  '--map-root-user',
  '--mount',
  '--ipc',
  '--pid',
  '--mount-proc',
  '--fork',
  '--kill-child',
];
const COVER_FOLDERS = `
  config=$1 state=$2 pids=$3 logs=$4; shift 4
  [ ! -e /proc/sysrq-trigger ] || mount --bind /dev/null /proc/sysrq-trigger
  mount --bind etc "$config"
  for folder in "$state" "$pids" "$logs"; do mount -t tmpfs none "$folder"; done
  mkdir "$state/imm" "$state/dev" "$state/dev/shm"
  mount --bind data "$state/imm"
  mkfifo "$state/nodeinit.fifo"
  for device in null urandom; do touch "$state/dev/$device"; mount --bind /dev/$device "$state/dev/$device"; done
  mount --rbind "$state/dev" /dev
  # As root, its daemons would ask for real-time threads.
  exec unshare --map-user=1000 --map-group=1000 "$@"`;

function launch({ lib, bin, folders, classes }: Installation, { id, listen }: NodeLayout): Launch {
  const isController = id === CONTROLLER;
  // Slot 2 is that of a second controller.
  const slot = isController ? 1 : id + 1;
  const { config, state, pids, logs } = folders;
  const setup = { lib, bin, config, state, slot, isController, listen: listen.client };
  return {
    files: { 'etc/node_name': `${isController ? 'SC' : 'PL'}-${slot}\n`, 'data/imm.xml': immXml(classes) },
    command: 'unshare',
    args: [
      ...OWN_NAMESPACES,
      ...['/bin/sh', '-ec', COVER_FOLDERS, 'sh', config, state, pids, logs],
      ...[process.execPath, AGENT, JSON.stringify(setup)],
    ],
    env: {
      LD_LIBRARY_PATH: `${lib}:${lib}/opensaf`,
      MDS_TRANSPORT: 'TCP',
      // The back end puts this into shell commands, so it is not the run's folder, which may have any name.
      IMMSV_ROOT_DIRECTORY: `${state}/imm`,
      IMMSV_LOAD_FILE: 'imm.xml',
      IMMSV_PBE_FILE: 'imm.db',
      IMMSV_NUM_NODES: `${NODES.length}`,
      IMMSV_MAX_WAIT: '3',
      RDE_DISCOVER_PEER_TIMEOUT: '200',
    },
  };
}

export function opensafTarget(installation: Installation): Target {
  const { version, sha256 } = installation;
  return {
    subject: { name: version ? `OpenSAF ${version}` : 'OpenSAF', version, sha256 },
    capabilities: ['imm'],
    // IMM's own timers run for 6 to 10 s, and the longer faults must outlast them.
    timing: () => ({ tickMs: 500, initLimit: 30, syncLimit: 12, minSessionMs: 1000, maxSessionMs: 10_000 }),
    launch: (layout) => launch(installation, layout),
    async probe(ask) {
      const reply = await ask(`${JSON.stringify({ f: 'status' } satisfies AgentRequest)}\n`);
      return reply.includes('controller') ? 'leader' : reply.includes('payload') ? 'follower' : 'none';
    },
  };
}
