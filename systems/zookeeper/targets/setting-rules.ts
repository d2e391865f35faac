// Which keys of zoo.cfg a run can take from its user.

import type { Settings } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import type { Capability } from '../../../history/notes.js';
import { checkValues } from './config-validity.js';

export type Rule = [keys: RegExp, reason: string];

const RESERVED: Rule[] = [
  [/^(dataDir|dataLogDir|dynamicConfigFile)$/, "each node's files stay in the run's folder"],
  [
    /^(clientPort|clientPortAddress|server\..*|peerType|quorumListenOnAllIPs|multiAddress\..*|reconfigEnabled|electionAlg)$/,
    'zooquake chooses the members and their addresses, so that every link passes through its proxy',
  ],
  [/^(secureClientPort.*|observerMasterPort|admin\..*|metricsProvider\..*)$/, 'it could open another listener'],
];

/** The keys that decide who may connect. Without them a server orders and keeps writes just as it does with them. */
const SECURITY: Rule[] = [
  [/^(secureClientPort|sslQuorum|(client\.)?portUnification)=|^authProvider\..*X509/, 'TLS'],
  [
    /^(quorum\.auth\.\w*Sasl|sessionRequireClientSASLAuth|requireClientAuthScheme)=|^authProvider\..*SASL|^java\.security\.auth\.login\.config=/,
    'SASL',
  ],
  [/^enforce\.auth\.enabled=/, 'enforced authentication'],
];

/** The keys that switch on something whose runs we could not judge. */
const UNTESTABLE: Rule[] = [
  ...SECURITY,
  [/^localSessionsEnabled=/, 'local sessions'],
  [/^((group|weight)\.\d+|oraclePath)=/, 'quorums other than a majority'],
];

const SECRET =
  /passw(or)?d|pw$|passphrase|secret|superDigest|credential|(api|access|private).?key|token(?!s$|Fill)|(^|[._-])(pass|pwd|pin)$/i;

/** With these, a correct server may turn clients away or keep them waiting. */
const LIMITS =
  /^(maxClientCnxns|maxCnxns|connection_throttle_tokens|throttled_op_wait_time|request_throttle_max_requests|largeRequestThreshold|ephemeralNodes\.total\.byte\.limit)=0*[1-9]|^leaderServes=no$|^request_stale_latency_check=true$/i;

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
  [/^(extendedTypesEnabled|emulate353TTLNodes)$/, 'ttl-nodes'],
];

/** What a key does differs between releases, so only a probe can tell whether these still hold. */
export function capabilitiesInDoubt(settings: Settings): Capability[] {
  return SWITCHES.filter(([keys]) => Object.keys(settings).some((key) => keys.test(key))).map(([, name]) => name);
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

function featureIn(rules: Rule[], key: string, value: string): string | undefined {
  return /^(false|)$/i.test(value.trim()) ? undefined : reasonIn(rules, `${key.trim()}=${value}`);
}

/** The kind of security that a setting switches on, if any. */
export function securityIn(key: string, value: string): string | undefined {
  return featureIn(SECURITY, key, value);
}

/** Refuses, by their keys and never their values, the settings that ask for what we cannot test. */
export function refuseUntestable(settings: Settings, source: string, nextStep: string): void {
  const asked = new Map<string, string[]>();
  for (const [key, value] of Object.entries(settings)) {
    const feature = featureIn(UNTESTABLE, key, value);
    if (feature) asked.set(feature, [...(asked.get(feature) ?? []), key]);
  }
  if (asked.size === 0) return;
  const features = [...asked].map(([feature, keys]) => `${feature} (${keys.join(', ')})`);
  throw new InputError(`${source} ${features.join(' and ')}, which zooquake cannot test.`, nextStep);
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
  refuseUntestable(settings, 'The settings ask for', 'Leave those out.');
  refuseSecrets(settings);
  for (const key of Object.keys(settings)) {
    const reason = whyReserved(key);
    if (reason) throw new InputError(`The setting ${key} cannot be changed: ${reason}.`, 'Leave it out.');
  }
  checkValues(settings);
}

/** A system property is held to the rules of the key that it stands for. */
export function checkJvmArgs(args: string[]): void {
  for (const arg of args) {
    checkSettings(propertiesIn([arg]));
    // As in an agent's options, or in a URL.
    const names = [...arg.matchAll(/([\w.-]+)=/g)].map(([, name = '']) => name);
    if (/:\/\/[^/@]*:[^/@]*@/.test(arg)) names.push(`The password in ${arg.split(/[=:]/)[0]}`);
    refuseSecrets(Object.fromEntries(names.map((name) => [name, ''])));
    if (arg.startsWith('-')) continue;
    throw new InputError(`The JVM argument ${arg} is not an option.`, 'Give options like -Xmx1g or -Dkey=value.');
  }
}
