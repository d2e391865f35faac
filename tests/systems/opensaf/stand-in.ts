// A folder with the layout of an installation, and shell scripts in the place of its programs. It is no OpenSAF: it
// lets CI test the agent, the sandbox, the client and the audit, which need only programs that speak as these do.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from '../../support/cli.js';

/** With `deafNode`, that node's replica lacks every transaction of several objects. */
export function standInInstallation({ deafNode = 'none' } = {}) {
  const home = join(scratchFolder(), 'open saf');
  const [config, state] = [`${home}/etc/opensaf`, `${home}/var/lib/opensaf`];
  const [pids, logs] = [`${home}/var/run/opensaf`, `${home}/var/log/opensaf`];
  const sendToSyslog = `require('net').connect('/dev/log').end('<133>Jan  1 00:00:00 ' + process.argv[1] + '\\0')`;
  const say = (text) => `'${process.execPath}' -e "${sendToSyslog}" '${text}'`;
  const daemon = (...lines) => ['#!/bin/sh', ...lines, 'while sleep 1; do :; done\n'].join('\n');
  const files = {
    'lib/libopensaf_core.so.0': [
      `${state}/nodeinit.fifo`,
      `${pids}/%s.pid`,
      `${logs}/mds.log`,
      `${config}/dtmd.conf`,
    ].join('\0'),
    'lib/pkgconfig/opensaf.pc': 'Name: OpenSAF\nVersion: 0.0.1\n',
    'share/opensaf/immxml/services/immsv_classes.xml': '<contents>\n<class name="SaImmMngt"></class>\n</contents>',
    'lib/opensaf/osafdtmd': daemon(
      `grep -q DTM_NODE_IP=10.77 '${config}/dtmd.conf' && [ "$(id -u)" != 0 ] && [ ! -f /proc/sysrq-trigger ] || exit 127`,
      `echo DTM >'${state}/nodeinit.fifo'`,
    ),
    'lib/opensaf/osafrded': daemon(say('Active role')),
    'lib/opensaf/osafimmd': daemon(),
    'lib/opensaf/osafimmloadd': '',
    'lib/opensaf/osafimmpbed': daemon(),
    'lib/opensaf/osafimmnd': daemon(
      `grep -q SC '${config}/node_name' && '${home}/lib/opensaf/osafimmpbed' &`,
      say('osafimmnd: --> IMM_SERVER_READY'),
    ),
    'bin/immcfg': `#!/bin/sh
      shift 3
      case "$*" in *safApp*) echo 'error - saImmOmCcbObjectModify_2 FAILED: SA_AIS_ERR_NOT_EXIST (12)' >&2; exit 1; esac
      echo "$*" >>'${home}/transactions'`,
    'bin/immlist': `#!/bin/sh
      shift 4
      awk -v names="$*" -v isDeaf="$(grep -c ${deafNode} '${config}/node_name')" '
        !(isDeaf && NF > 2) { for (at = 2; at <= NF; at++) values[$at] = $1 }
        END { count = split(names, name); for (at = 1; at <= count; at++) print (name[at] in values) ? values[name[at]] : "value=0" }
      ' '${home}/transactions'`,
    transactions: '',
  };
  for (const folder of [config, state, pids, logs]) mkdirSync(folder, { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  }
  return home;
}

export const opensafAt = (home) => ({ kind: 'system', name: 'OpenSAF', home });
