// Which keys of zoo.cfg a run can take from its user.

import type { Settings } from '../../../harness/target.js';
import { InputError, refuseAll } from '../../../history/input-error.js';
import type { Capability } from '../../../history/notes.js';
import { badValuesIn } from './config-validity.js';

export type Rule = [keys: RegExp, reason: string];

const RESERVED: Rule[] = [
  [/^(dataDir|dataLogDir|dynamicConfigFile)$/, "each node's files stay in the run's folder"],
  [
    /^(clientPort|clientPortAddress|server\..*|peerType|quorumListenOnAllIPs|multiAddress\..*|reconfigEnabled|electionAlg)$/,
    'zooquake chooses the members and their addresses, so that every link passes through its proxy',
  ],
  [/^(secureClientPortAddress|observerMasterPort|admin\..*|metricsProvider\..*)$/, 'it could open another listener'],
  [
    /^ssl\.(quorum\.)?((key|trust)Store\.|crl$|ocsp$|context\.supplier)/,
    'each run has a throwaway authority and certificates, and your stores are never opened',
  ],
  [
    /^(java\.security\.auth\.login\.config|quorum\.auth\.\w+\.saslLoginContext|sasl\.serverconfig)$/,
    'each run has throwaway logins by DIGEST-MD5, and your JAAS file is never opened',
  ],
];

/** The keys that switch on something whose runs we could not make or judge. */
const UNTESTABLE: Rule[] = [
  [/^(quorum\.auth\.kerberos\.|java\.security\.krb5\.)/, 'Kerberos'],
  [/^((group|weight)\.\d+|oraclePath)=/, 'quorums other than a majority'],
];

const SECRET =
  /passw(or)?d|pw$|passphrase|secret|superDigest|credential|(api|access|private).?key|token(?!s$|Fill)|(^|[._-])(pass|pwd|pin)$/i;

/** With these, a correct server may turn clients away or keep them waiting. */
const LIMITS =
  /^(maxClientCnxns|maxCnxns|connection_throttle_tokens|throttled_op_wait_time|request_throttle_max_requests|largeRequestThreshold|ephemeralNodes\.total\.byte\.limit)=0*[1-9]|^jute\.maxbuffer=\d{1,6}$|^leaderServes=no$|^request_stale_latency_check=true$/i;

/** The settings, as `key=value`, under which a correct server may refuse what it otherwise must do. */
export function limitsIn(settings: Settings): string[] {
  return Object.entries(settings)
    .map((entry) => entry.join('='))
    .filter((setting) => LIMITS.test(setting));
}

/** The keys that can switch off something that workloads use or checkers assume. */
const SWITCHES: [keys: RegExp, capability: Capability][] = [
  [/^skipACL$/, 'acls'],
  [/^(DigestAuthenticationProvider|authProvider)\./, 'digest-logins'],
  [/^watchManagerName$/, 'persistent-watches'],
  [/^watchManagerName$/, 'watch-modes'],
  [/^(extendedTypesEnabled|emulate353TTLNodes)$/, 'ttl-nodes'],
];

/** What a key does differs between releases, so only a probe can tell whether these still hold. */
export function capabilitiesInDoubt(settings: Settings): Capability[] {
  return SWITCHES.filter(([keys]) => Object.keys(settings).some((key) => keys.test(key))).map(([, name]) => name);
}

/** The keys that change who a session is, what it may do, or when a container or a TTL node goes. */
const OF_THE_CONTRACT =
  /^(skipACL|superUser|ssl\.|secureClientPort|client\.portUnification|sessionRequire|enforce\.auth|authProvider|\w+AuthenticationProvider|extendedTypes|emulate353|znode\.container|multiRead|jute\.)/i;

/** Whether the workload `contract` can count on ZooKeeper's usual answers. */
export function keepsUsualContract(settings: Settings): boolean {
  return !Object.keys(settings).some((key) => OF_THE_CONTRACT.test(key));
}

/** The keys of zoo.cfg that these JVM arguments stand for. */
export function propertiesIn(args: readonly string[]): Settings {
  const matches = args.map((arg) => /^-D(?:zookeeper\.)?([^=]*)(?:=(.*))?/s.exec(arg));
  return Object.fromEntries(matches.flatMap((match) => (match ? [[match[1], match[2] ?? '']] : [])));
}

export function reasonIn(rules: Rule[], text: string): string | undefined {
  return rules.find(([keys]) => keys.test(text))?.[1];
}

/** Why a key is not the user's to set, if it is not. */
export function whyReserved(key: string): string | undefined {
  return reasonIn(RESERVED, key.trim());
}

export function isSecret(key: string): boolean {
  return SECRET.test(key);
}

/** Names, by their keys and never their values, the settings that ask for what we cannot test. */
export function untestableIn(settings: Settings, source: string, nextStep: string): InputError[] {
  const asked = new Map<string, string[]>();
  for (const [key, value] of Object.entries(settings)) {
    const feature = /^(false|)$/i.test(value.trim()) ? undefined : reasonIn(UNTESTABLE, `${key.trim()}=${value}`);
    if (feature) asked.set(feature, [...(asked.get(feature) ?? []), key]);
  }
  return [...asked].map(
    ([feature, keys]) =>
      new InputError(`${source} ${feature} (${keys.join(', ')}), which zooquake cannot test.`, nextStep),
  );
}

/** What is given by name goes into the plan, the report and the command that repeats the run. */
export function refuseSecrets(settings: Settings): void {
  const key = Object.keys(settings).find(isSecret);
  if (key === undefined) return;
  throw new InputError(
    `${key} looks like a secret, and would be stored with the run.`,
    'Leave it out: no test needs it.',
  );
}

export function checkSettings(settings: Settings): void {
  refuseAll(untestableIn(settings, 'The settings ask for', 'Leave those out.'));
  refuseSecrets(settings);
  for (const key of Object.keys(settings)) {
    const reason = whyReserved(key);
    if (reason) throw new InputError(`The setting ${key} cannot be changed: ${reason}.`, 'Leave it out.');
  }
  refuseAll(badValuesIn(settings));
}

const ONLY_IN_THE_FILE = /^(secureClientPort|sslQuorum|portUnification|localSessions\w+|quorum\.auth\.\w+Sasl)$/;

/** A system property is held to the rules of the key that it stands for. */
export function checkJvmArgs(args: string[]): void {
  for (const arg of args) {
    const properties = propertiesIn([arg]);
    checkSettings(properties);
    const [key = ''] = Object.keys(properties);
    if (ONLY_IN_THE_FILE.test(key))
      throw new InputError(`ZooKeeper would ignore -D for ${key}.`, 'Give it with --set.');
    // As in an agent's options, or in a URL.
    const names = [...arg.matchAll(/([\w.-]+)=/g)].map(([, name = '']) => name);
    if (/:\/\/[^/@]*:[^/@]*@/.test(arg)) names.push(`The password in ${arg.split(/[=:]/)[0]}`);
    refuseSecrets(Object.fromEntries(names.map((name) => [name, ''])));
    if (arg.startsWith('-')) continue;
    throw new InputError(`The JVM argument ${arg} is not an option.`, 'Give options like -Xmx1g or -Dkey=value.');
  }
}
