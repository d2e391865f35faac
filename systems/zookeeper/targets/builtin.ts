import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Launch, Settings, Target } from '../../../harness/target.js';
import { timingOf } from '../settings.js';
import { checkSessionBounds } from './config-validity.js';
import { checkSettings } from './setting-rules.js';
import { probeWithSrvr } from './srvr.js';
import { FILE_PREFIXES, zooCfg } from './zoo-cfg.js';

const require = createRequire(import.meta.url);
/** The package's own entry, which is in the built tree even when we run from source. */
const BUILT = dirname(require.resolve('zooquake'));

const DEFAULTS: Settings = { maxClientCnxns: '0', 'znode.container.checkIntervalMs': '250' };

/** What the server's process reads: a container must be given these. */
export const BUILTIN_FILES: string[] = [
  join(BUILT, 'server'),
  join(BUILT, 'protocol'),
  join(BUILT, '../package.json'),
  dirname(require.resolve('dot-properties/package.json')),
];

/** The Node that runs the server. */
export interface NodeJs {
  command: string;
  container?: Launch['container'];
}

/** Our own server, which the harness knows no better than it knows ZooKeeper. */
export function builtinTarget({ command, container }: NodeJs = { command: process.execPath }, defect?: string): Target {
  const main = join(BUILT, defect ? 'server/defects/main.js' : 'server/main.js');
  return {
    subject: { name: "zooquake's own server", sha256: {} },
    capabilities: [
      'multi',
      'multi-read',
      'read-zxid',
      'persistent-watches',
      'watch-modes',
      'usual-contract',
      'create2',
      'remove-watches',
      'tree-queries',
      'container-nodes',
      'ttl-nodes',
      'sequence-counts-creates',
      'zab-packets',
      'epoch-handshake',
    ],
    timing(settings) {
      checkSettings(settings);
      checkSessionBounds(settings);
      return timingOf(settings);
    },
    launch: (layout) => ({
      files: { 'zoo.cfg': zooCfg(layout, DEFAULTS), 'data/myid': `${layout.id}\n` },
      command,
      args: [main, `${layout.folder}/zoo.cfg`, ...(defect ? [defect] : [])],
      container,
      filePrefixes: FILE_PREFIXES,
    }),
    probe: probeWithSrvr,
  };
}
