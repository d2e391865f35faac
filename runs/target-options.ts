// The flags that choose a target. A campaign's target has keys of the same names.

import { InputError } from '../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../history/plan.js';
import { commaList, flagName } from './options.js';

interface TargetOption {
  flag: string;
  help: string;
  /** `path` says what file a name stands for. */
  choice(text: string, path: (name: string) => string): TargetChoice;
}

export const TARGET_OPTIONS: TargetOption[] = [
  { flag: '--builtin', help: 'our own server', choice: () => ({ kind: 'builtin' }) },
  {
    flag: '--defect <name>',
    help: 'our own server, with a planted defect',
    choice: (defect) => ({ kind: 'builtin', defect }),
  },
  {
    flag: '--zookeeper <version>',
    help: 'a ZooKeeper release, fetched with Maven',
    choice: (version) => ({ kind: 'release', version }),
  },
  {
    flag: '--zookeeper-home <dir>',
    help: 'an unpacked distribution, or a built source tree',
    choice: (name, path) => ({ kind: 'home', folder: path(name) }),
  },
  {
    flag: '--opensaf-home <dir>',
    help: 'an installation of OpenSAF, in the place of ZooKeeper',
    choice: (name, path) => ({ kind: 'system', name: 'OpenSAF', home: path(name) }),
  },
  {
    flag: '--image <name>',
    help: 'a container image with ZooKeeper in it',
    choice: (image) => ({ kind: 'image', image }),
  },
  {
    flag: '--target <file>',
    help: 'a Target of your own',
    choice: (name, path) => ({ kind: 'file', file: path(name) }),
  },
  {
    flag: '--connect <host:port,...>',
    help: 'an ensemble that is already running',
    choice: (list) => ({ kind: 'connect', addresses: commaList(list) }),
  },
];

/** The one target that is given, if any is. `given` gives the value of a flag by its name. */
export function targetFrom(given: (name: string) => unknown, path: (name: string) => string): TargetChoice | undefined {
  const isGiven = (name: string): boolean => given(name) !== undefined && given(name) !== false;
  const rows = TARGET_OPTIONS.filter(
    (row) => isGiven(flagName(row)) && !(row.flag === '--builtin' && isGiven('defect')),
  );
  const [first, second] = rows;
  if (second)
    throw new InputError(
      `${rows.map((row) => `--${flagName(row)}`).join(' and ')} are different targets.`,
      'Choose one.',
    );
  return first?.choice(`${given(flagName(first))}`, path);
}

export function isOpenSaf(target: TargetChoice): target is { kind: 'system'; name: 'OpenSAF'; home: string } {
  return target.kind === 'system' && target.name === 'OpenSAF' && target.home !== undefined;
}

export function targetWords(target: TargetChoice): string[] {
  switch (target.kind) {
    case 'builtin':
      return target.defect ? ['--defect', target.defect] : ['--builtin'];
    case 'release':
      return ['--zookeeper', target.version];
    case 'home':
      return ['--zookeeper-home', target.folder];
    case 'image':
      return ['--image', target.image];
    case 'file':
      return ['--target', target.file];
    case 'connect':
      return ['--connect', target.addresses.join(',')];
    case 'system':
      return isOpenSaf(target) ? ['--opensaf-home', target.home] : [];
  }
}

/** The runtime that a target gets when none is asked for, for a scenario with these needs if it is one. */
export function usualRuntime(target: TargetChoice, needs: readonly string[] = []): RuntimeName {
  if (target.kind === 'image') return 'container';
  return isOpenSaf(target) || needs.includes('addresses') ? 'namespace' : 'process';
}
