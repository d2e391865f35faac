// Which keys of zoo.cfg a run can take from its user.
import { InputError } from '../../history/input-error.js';
import type { Settings } from '../target.js';

export type Rule = [keys: RegExp, reason: string];

const RESERVED: Rule[] = [
  [/^(dataDir|dataLogDir|dynamicConfigFile)$/, "each node's files stay in the run's folder"],
  [
    /^(clientPort|clientPortAddress|server\..*|peerType|quorumListenOnAllIPs|multiAddress\..*|reconfigEnabled|electionAlg)$/,
    'zooquake chooses the members and their addresses, so that every link passes through its proxy',
  ],
  [/^(secureClientPort.*|observerMasterPort|admin\..*|metricsProvider\..*)$/, 'it could open another listener'],
];

/** The keys that switch on something whose runs we could not judge. */
const UNTESTABLE: Rule[] = [
  [/^(secureClientPort|sslQuorum|(client\.)?portUnification)=|^authProvider\..*X509/, 'TLS'],
  [
    /^(quorum\.auth\.\w*Sasl|sessionRequireClientSASLAuth|requireClientAuthScheme)=|^authProvider\..*SASL|^java\.security\.auth\.login\.config=/,
    'SASL',
  ],
  [/^enforce\.auth\.enabled=/, 'enforced authentication'],
  [/^localSessionsEnabled=/, 'local sessions'],
  [/^((group|weight)\.\d+|oraclePath)=/, 'quorums other than a majority'],
];

const SECRET =
  /passw(or)?d|passphrase|secret|superDigest|credential|(api|access|private).?key|token(?!s$|Fill)|(^|[._-])(pass|pwd|pin)$/i;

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

/** Refuses, by their keys and never their values, the settings that ask for what we cannot test. */
export function refuseUntestable(settings: Settings, source: string, nextStep: string): void {
  const asked = new Map<string, string[]>();
  for (const [key, value] of Object.entries(settings)) {
    const feature = /^(false|)$/i.test(value.trim()) ? undefined : reasonIn(UNTESTABLE, `${key.trim()}=${value}`);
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
}

/** A system property is held to the rules of the key that it stands for. */
export function checkJvmArgs(args: string[]): void {
  for (const arg of args) {
    const [, key, value = ''] = /^-D(?:zookeeper\.)?([^=]*)(?:=(.*))?/s.exec(arg) ?? [];
    if (key !== undefined) checkSettings({ [key]: value });
    // As in an agent's options, or in a URL.
    const names = [...arg.matchAll(/([\w.-]+)=/g)].map(([, name = '']) => name);
    if (/:\/\/[^/@]*:[^/@]*@/.test(arg)) names.push(`The password in ${arg.split(/[=:]/)[0]}`);
    refuseSecrets(Object.fromEntries(names.map((name) => [name, ''])));
    if (arg.startsWith('-')) continue;
    throw new InputError(`The JVM argument ${arg} is not an option.`, 'Give options like -Xmx1g or -Dkey=value.');
  }
}
