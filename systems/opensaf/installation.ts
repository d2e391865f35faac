import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../history/input-error.js';
import { sha256Of } from '../../runtimes/cache.js';

const DAEMONS = ['osafdtmd', 'osafrded', 'osafimmd', 'osafimmnd', 'osafimmloadd', 'osafimmpbed'];
const TOOLS = ['immcfg', 'immlist'];
const CLASSES = 'share/opensaf/immxml/services/immsv_classes.xml';

export interface Installation {
  version?: string;
  /** Its daemons are in `opensaf/` below this. */
  lib: string;
  bin: string;
  /** The folders that are compiled into it. Each node covers them with its own. */
  folders: Record<'config' | 'state' | 'pids' | 'logs', string>;
  /** IMM's own classes, as elements of an `imm.xml`. */
  classes: string;
  sha256: Record<string, string>;
}

/** Reads what `make install` left under a prefix. It runs nothing, and changes nothing. */
export function readInstallation(home: string): Installation {
  const refuse = (what: string, nextStep: string): never => {
    throw new InputError(`The OpenSAF in ${home} ${what}.`, nextStep);
  };
  if (!existsSync(home)) throw new InputError(`There is no ${home}.`, 'Give the prefix that OpenSAF was installed to.');
  const lib = join(home, existsSync(join(home, 'lib64/opensaf')) ? 'lib64' : 'lib');
  const bin = join(home, 'bin');
  const daemon = (name: string): string => join(lib, 'opensaf', name);
  const core = join(lib, 'libopensaf_core.so.0');
  const needed = [...DAEMONS.map(daemon), ...TOOLS.map((name) => join(bin, name)), core, join(home, CLASSES)];
  const missing = needed.find((file) => !existsSync(file));
  if (missing)
    refuse(`lacks ${missing}`, 'Give the prefix of an installation of OpenSAF 4 that has the back end (PBE).');

  const strings = [core, daemon('osafdtmd')].flatMap((file) => readFileSync(file, 'utf8').split('\0'));
  const folderOf = (file: string): string => {
    const folder = strings.find((text) => text.startsWith('/') && text.endsWith(file))?.slice(0, -file.length);
    if (!folder) return refuse(`does not say where it keeps ${file}`, 'Give an installation of OpenSAF 4.');
    if (!existsSync(folder)) refuse(`was built to use ${folder}, which does not exist`, 'Make it. It stays empty.');
    return folder;
  };
  const description = join(lib, 'pkgconfig/opensaf.pc');
  return {
    version: existsSync(description) ? /^Version:\s*(\S+)/m.exec(readFileSync(description, 'utf8'))?.[1] : undefined,
    lib,
    bin,
    folders: {
      config: folderOf('/dtmd.conf'),
      state: folderOf('/nodeinit.fifo'),
      pids: folderOf('/%s.pid'),
      logs: folderOf('/mds.log'),
    },
    classes:
      /<class\b.*<\/class>/s.exec(readFileSync(join(home, CLASSES), 'utf8'))?.[0] ??
      refuse(`has no class in ${CLASSES}`, 'Install it again.'),
    sha256: Object.fromEntries(DAEMONS.map((name) => [name, sha256Of(readFileSync(daemon(name)))])),
  };
}
