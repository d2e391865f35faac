// Turns a user's own zoo.cfg into settings for a run. What is left out reaches no node, and so no log and no store.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Pair, parseLines } from 'dot-properties';
import type { Settings } from '../../../harness/target.js';
import { InputError, refuseAll } from '../../../history/input-error.js';
import type { Plan, TargetChoice } from '../../../history/plan.js';
import { ServerError } from '../../../server/core/host.js';
import { readText } from '../../../server/shell/text-files.js';
import { featuresIn } from '../security/features.js';
import { timingOf } from '../settings.js';
import { badValuesIn, type Members, readEnsemble } from './config-validity.js';
import { isKnownSetting } from './known-settings.js';
import { within } from './releases.js';
import { runsOnJvm } from './resolve.js';
import { isSecret, type Rule, reasonIn, untestableIn, whyReserved } from './setting-rules.js';

export interface ConfigFile extends Pick<Plan, 'config'> {
  /** How many members of each kind it lists, if it lists any. */
  members?: Members;
}

const TIMING_KEYS = ['tickTime', 'initLimit', 'syncLimit', 'minSessionTimeout', 'maxSessionTimeout'];
const PLACE_KEYS = ['dataDir', 'clientPort'];

const IN_THE_WAY: Rule[] = [
  [/^maxClientCnxns$/, "all clients come from one address, the proxy's"],
  [/^leaderServes$/, "every replica is read, the leader's too"],
  [/^(skipACL|extendedTypesEnabled|emulate353TTLNodes)$/, 'the workloads use ACLs and TTL nodes'],
  [/^(kerberos\.|jaasLoginRenew$)/, 'it is for Kerberos, and the logins of a run are by DIGEST-MD5'],
];

/** Keys that mean something only beside one that switches on TLS, SASL or local sessions. */
const OF_SECURITY = /^(ssl|quorum\.auth\.|enforce\.auth\.|localSessions|requireClientAuthScheme|authProvider\..*X509)/;

/** Values that can be neither a secret nor a host nor a folder. */
const PLAIN_VALUE = /^([+-]?\d+(\.\d+)?|true|false|yes|no)$/i;
const KEYS_OF_TEXT =
  /^(serverCnxnFactory|watchManagerName|audit\.impl\.class|authProvider\.\w+|snapshot\.compression\.method|4lw\.commands\.whitelist|DigestAuthenticationProvider\.digestAlg|ssl\.(quorum\.)?(protocol|enabledProtocols|ciphersuites|clientAuth)|enforce\.auth\.schemes|requireClientAuthScheme)$/;

const UNKNOWN = 'ZooKeeper has no such key that we know of, and it could be part of a secret; --set passes it on';

function whyLeftOut(key: string, value: string, isZooKeeper: boolean, written: Settings): string | undefined {
  if (value === '') return 'it has no value';
  const [feature] = isZooKeeper ? [] : featuresIn({ [key]: value });
  if (feature) return `the run goes without ${feature}, which only ZooKeeper itself can be given`;
  if (!isZooKeeper && OF_SECURITY.test(`${key}=${value}`))
    return 'it has no effect without TLS, SASL or local sessions';
  if (key === 'fips-mode' && featuresIn(written).includes('quorum SASL'))
    return 'it is off, so that nodes can log in by DIGEST-MD5';
  if (key === 'clientPort' && isZooKeeper && written.secureClientPort) return 'all clients use the secure port';
  const reason = whyReserved(key) ?? (isSecret(key) ? 'it is a secret' : reasonIn(IN_THE_WAY, key));
  if (reason || PLAIN_VALUE.test(value) || KEYS_OF_TEXT.test(key)) return reason;
  return 'its text could be a secret, a host or a folder; --set passes it on';
}

/**
 * The number of a key that we do not know may be a PIN, so it is not taken. The key itself may be a piece of a wrapped
 * secret, so unless it is plainly a dotted name before an equals sign, `unknown` gives it by its line.
 */
function readProperties(file: string): { written: Settings; unknown: string[]; problems: InputError[] } {
  try {
    const text = readText(file);
    const pairs = parseLines(text, true).filter((node) => node instanceof Pair);
    const written: Settings = {};
    const unknown: string[] = [];
    const problems: InputError[] = [];
    for (const pair of pairs) {
      const [key, value] = [pair.key.trim(), pair.value.trim().replace(/\s/g, ' ')];
      const line = (): string => `line ${text.slice(0, pair.range[0]).split(/\r\n?|\n/).length}`;
      // Java takes these as letters, so the key would be another, or the number none.
      const isMarred = /[^\S\t-\r ]/.test(pair.key + (PLAIN_VALUE.test(value) ? pair.value : ''));
      if (isKnownSetting(key) && (isMarred || (pair.range[0] === 0 && hasByteOrderMark(file)))) {
        problems.push(
          new InputError(
            `ZooKeeper would misread ${key} on ${line()} of ${file}, for ${isMarred ? 'a no-break space' : 'the byte-order mark before it'}.`,
            isMarred ? 'Type that line again.' : 'Save the file as UTF-8 without BOM.',
          ),
        );
      }
      if (isKnownSetting(key) || misspelt(key) || /^(true|false)$/i.test(value)) written[key] = value;
      else if (/^[a-z][\w-]*(\.[\w-]+)+\s*[=:]/.test(text.slice(pair.range[0]).trimStart())) unknown.push(key);
      else if (key + value !== '') unknown.push(line());
    }
    return { written, unknown, problems };
  } catch (error) {
    throw error instanceof ServerError ? new InputError(error.message, error.nextStep) : error;
  }
}

function hasByteOrderMark(file: string): boolean {
  return readFileSync(file, 'utf8').startsWith('\ufeff');
}

/** The key that was meant, if this is one of the essential keys in the wrong case. */
function misspelt(key: string): string | undefined {
  const essential = [...TIMING_KEYS, ...PLACE_KEYS, ...(/^server\.\d+$/i.test(key) ? [key.toLowerCase()] : [])];
  return essential.find((each) => each !== key && each.toLowerCase() === key.toLowerCase());
}

/** Why ZooKeeper would not read a line as its writer meant it, if it would not. */
function misspellingOf(file: string, key: string, value: string): InputError | undefined {
  const known = misspelt(key);
  if (known) return new InputError(`ZooKeeper would ignore ${key} in ${file}.`, `Write it as ${known}.`);
  const meant = value.replace(/\s*(#|;|\/\/).*/, '').replace(/^["'“‘](.*)["'”’]$/, '$1');
  if (meant !== value && PLAIN_VALUE.test(meant) && !isSecret(key)) {
    return new InputError(
      `ZooKeeper would take the quotes or the comment after ${key} in ${file} as part of its value.`,
      `Write ${key}=${meant}. A comment needs a line of its own.`,
    );
  }
  return undefined;
}

/** Spelt out, since ZooKeeper's defaults hold where the file is silent, and not our short ones. */
export function timingSettings(settings: Settings): Settings {
  const { tickMs, initLimit, syncLimit, minSessionMs, maxSessionMs } = timingOf(settings);
  const values = [tickMs, initLimit, syncLimit, minSessionMs, maxSessionMs];
  return Object.fromEntries(TIMING_KEYS.map((key, at) => [key, `${values[at]}`]));
}

/** Reads the file that a run's options name, if any. A scenario's steps need the timing they were written for. */
export function readConfigFile(
  {
    config: file,
    settings: overrides,
    target,
  }: { config?: string | Plan['config']; settings?: Settings; target?: TargetChoice },
  { isForScenario }: { isForScenario: boolean },
): ConfigFile {
  if (typeof file !== 'string') return { config: file };
  const { written, unknown, problems } = readProperties(file);
  for (const [key, value] of Object.entries(written)) {
    const misspelling = misspellingOf(file, key, value);
    problems.push(...(misspelling ? [misspelling] : badValuesIn({ [key]: value }, ` in ${file}`)));
  }
  if (problems.length === 0 && ![...TIMING_KEYS, ...PLACE_KEYS].some((key) => key in written)) {
    throw new InputError(`${file} sets none of tickTime, dataDir and clientPort.`, 'Give the path of a zoo.cfg.');
  }
  problems.push(
    ...untestableIn(written, `${file} asks for`, 'To test the rest, give a copy of the file without those lines.'),
  );
  // The release of a folder or an image is not known yet.
  const mayBeOld =
    target?.kind === 'release' ? !within(target.version, '3.6.0') : ['home', 'image'].includes(target?.kind ?? '');
  const { members, problems: ofEnsemble } = readEnsemble({ ...written, ...overrides }, file, mayBeOld);
  refuseAll([...problems, ...ofEnsemble]);
  const isZooKeeper = target !== undefined && runsOnJvm(target);

  const settings: Settings = {};
  const leftOut: Record<string, string> = Object.fromEntries(
    unknown.map((key) => [key, isSecret(key) ? 'it is a secret' : UNKNOWN]),
  );
  for (const [key, value] of Object.entries(written)) {
    const isOurTiming = isForScenario && TIMING_KEYS.includes(key);
    const reason = isOurTiming ? 'a scenario has its own timing' : whyLeftOut(key, value, isZooKeeper, written);
    if (reason) leftOut[key] = reason;
    else settings[key] = value;
  }
  if (settings.secureClientPort) leftOut.secureClientPort = 'zooquake chooses its number';
  if (!isForScenario) Object.assign(settings, timingSettings({ ...settings, ...overrides }));
  return { config: { file: resolve(file), settings, leftOut }, members: members.voters > 0 ? members : undefined };
}
