// What ZooKeeper's QuorumPeerConfig refuses. A run replaces many of these keys, so no node would ever complain of them.

import type { Settings } from '../../../harness/target.js';
import { InputError, refuseAll } from '../../../history/input-error.js';
import { timingOf } from '../settings.js';

export interface Members {
  voters: number;
  observers: number;
}

const isInt = (text: string, least = -(2 ** 31), most = 2 ** 31 - 1): boolean =>
  /^[+-]?\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
const isPort = (text: string): boolean => isInt(text, 0, 65_535);

/** ZooKeeper starts with a negative tick or limit, but no ensemble forms. */
const FORMS: [keys: RegExp, fits: (value: string) => boolean, form: string][] = [
  [/^(tickTime|initLimit|syncLimit)$/, (value) => isInt(value, 1), 'a positive number, in digits only'],
  [/^(min|max)SessionTimeout$/, (value) => isInt(value, 1) || value === '-1', 'a positive number in digits, or -1'],
  [/^(clientPort|secureClientPort)$/, isPort, 'a port, from 0 to 65535'],
  [
    /^(maxClientCnxns|observerMasterPort|clientPortListenBacklog|connectToLearnerMasterLimit|electionAlg|autopurge\.snapRetainCount|quorum\.cnxn\.threads\.size|multiAddress\.reachabilityCheckTimeoutMs)$/,
    isInt,
    'a whole number, in digits only',
  ],
  [/^autopurge\.purgeInterval$/, (value) => /^[+-]?\d+(ms|[smhd])?$/i.test(value), 'a whole number of hours'],
  [
    /^(standaloneEnabled|reconfigEnabled|syncEnabled|quorumListenOnAllIPs|localSessions(Upgrading)?Enabled|sslQuorum(ReloadCertFiles)?|portUnification|quorum\.auth\.(enable|serverRequire|learnerRequire)Sasl|multiAddress\.(reachabilityCheckE|e)nabled)$/,
    (value) => /^(true|false)$/i.test(value),
    'true or false',
  ],
  [/^peerType$/, (value) => /^(observer|participant)$/i.test(value), 'observer or participant'],
];

/** `where` follows a key in a sentence, as " in zoo.cfg" does. */
export function badValuesIn(settings: Settings, where = ''): InputError[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    const [, fits, form] = FORMS.find(([keys]) => keys.test(key)) ?? [];
    if (!fits || fits(value.trim())) return [];
    return new InputError(`${key}${where} is ${JSON.stringify(value)}, which ZooKeeper cannot use.`, `Write ${form}.`);
  });
}

export function checkSessionBounds(settings: Settings): void {
  refuseAll(badSessionBounds(settings));
}

function badSessionBounds(settings: Settings): InputError[] {
  const { minSessionMs, maxSessionMs } = timingOf(settings);
  if (minSessionMs <= maxSessionMs) return [];
  return [
    new InputError(
      `minSessionTimeout (${minSessionMs} ms) is larger than maxSessionTimeout (${maxSessionMs} ms), which ZooKeeper refuses.`,
      'Correct one of them. Where a zoo.cfg does not set them, they are 2 and 20 ticks.',
    ),
  ];
}

const HOST = String.raw`(?:\[[^\]]+\]|[^\s:;|[\]]*)`;
const PEER_ADDRESS = new RegExp(`^${HOST}:([^:]+):([^:]+)(?::(observer|participant))?:*$`, 'i');
const CLIENT_ADDRESS = new RegExp(`^(?:${HOST}:)?([^:]+)$`);

/** The kind of member that a `server.N` line gives, or undefined if it is malformed. */
function kindOf(value: string, allowsSeveral: boolean): keyof Members | undefined {
  const [peer = '', ...clients] = value.split(';');
  const addresses = peer.split('|').map((address) => PEER_ADDRESS.exec(address));
  const isSound =
    addresses.every((ports) => ports?.slice(1, 3).every(isPort) && ports[1] !== ports[2]) &&
    (addresses.length === 1 || allowsSeveral) &&
    clients.every((client) => client === '' || isPort(CLIENT_ADDRESS.exec(client)?.[1] ?? ''));
  if (!isSound) return undefined;
  return addresses.some((ports) => ports?.[3]?.toLowerCase() === 'observer') ? 'observers' : 'voters';
}

/**
 * Gives the members that a whole file lists, and what is wrong with it. Messages name keys, and never a host or a folder.
 * `hasOldElections` is for releases before 3.6, which had more than one algorithm.
 */
export function readEnsemble(
  settings: Settings,
  file: string,
  hasOldElections: boolean,
): { members: Members; problems: InputError[] } {
  const problems: InputError[] = [];
  const refuse = (cause: string, nextStep: string): void => {
    problems.push(new InputError(`ZooKeeper would not start with ${file}: ${cause}.`, nextStep));
  };
  const has = (key: string): boolean => key in settings;
  const is = (key: string, value: string): boolean => settings[key]?.toLowerCase() === value;

  const members = { voters: 0, observers: 0 };
  for (const [key, value] of Object.entries(settings).filter(([each]) => each.startsWith('server.'))) {
    if (has('dynamicConfigFile')) refuse(`it has ${key} beside dynamicConfigFile`, 'Keep the members in one file.');
    if (!/^server\.[+-]?\d+$/.test(key)) refuse(`the id in ${key} is not a number`, 'Write it like server.1.');
    // Several addresses also need a system property, which the file cannot show.
    const kind = kindOf(value, is('multiAddress.enabled', 'true'));
    const form = 'host:quorumPort:electionPort, then perhaps :observer, then perhaps ;clientPort';
    if (!kind) refuse(`${key} is ${value ? 'malformed' : 'empty'}`, `Write ${form}, with nothing after it.`);
    members[kind ?? 'voters']++;
  }

  const mustBeQuorum = is('standaloneEnabled', 'false');
  const isQuorum = members.voters > (mustBeQuorum ? 0 : 1);
  // A file that says nothing of where a server runs is a list of settings to try, and no server's own.
  const isWhole = members.voters > 0 || ['clientPort', 'secureClientPort', 'dynamicConfigFile'].some(has);
  const needed = [...(isWhole ? ['dataDir'] : []), ...(isQuorum ? ['initLimit', 'syncLimit'] : [])];
  const missing = needed.filter((key) => !has(key));
  if (missing.length > 0) refuse(`it does not set ${missing.join(' or ')}`, 'Add what is missing.');
  if (!isQuorum && members.observers > 0) refuse('it has observers, but no quorum of voters', 'List the voters too.');
  if (!isQuorum && mustBeQuorum && !has('dynamicConfigFile')) {
    refuse('standaloneEnabled is false, and it has no server.N line', 'List the members.');
  }
  if (has('electionAlg') && Number(settings.electionAlg) !== 3 && !hasOldElections) {
    refuse('since 3.6, electionAlg can only be 3', 'Remove it.');
  }
  for (const port of ['clientPort', 'secureClientPort']) {
    if (has(`${port}Address`) && !has(port)) refuse(`it sets ${port}Address without ${port}`, `Add ${port}.`);
  }
  const sasl = ['enableSasl', 'learnerRequireSasl', 'serverRequireSasl'].map((key) => `quorum.auth.${key}`);
  for (const [at, key] of sasl.entries()) {
    const before = sasl[at - 1];
    if (before && is(key, 'true') && !is(before, 'true')) refuse(`${key} needs ${before}`, 'Set both, or neither.');
  }
  return { members, problems: [...problems, ...badSessionBounds(settings)] };
}
