// Turns the keys of a zoo.cfg into a server's setup.
import { join, resolve } from 'node:path';
import type { Config, Member } from '../core/config.js';
import { type Address, ServerError } from '../core/host.js';
import type { Setup } from './launch.js';
import { readText, type Settings } from './text-files.js';

const LOOPBACK = '127.0.0.1';
const MAX_INT = 2 ** 31 - 1;

/** Going on without these would give less than the file asks for, unless they are set to false. */
const REFUSED: [keys: RegExp, lack: string][] = [
  [/secureClientPort|(^|\.)ssl|portUnification|x509/i, 'TLS'],
  [/sasl|kerberos|jaas|authProvider|requireClientAuth|enforce\.auth|quorum\.auth/i, 'SASL or enforced authentication'],
  [/^(group|weight)\.|^oraclePath$/, 'weighted quorums'],
];

/** These ask for nothing that we do not do anyway. */
const HARMLESS = /^(preAllocSize|autopurge\.purgeInterval|standaloneEnabled|peerType|electionAlg|syncEnabled|version)$/;
const ALWAYS_ON = /^(extendedTypesEnabled|leaderServes)$/;
const ALWAYS_OFF = /^(admin\.enableServer|reconfigEnabled|readonlymode\.enabled|localSessions\w+|skipACL)$/;

const HOST = String.raw`(\[[^\]]+\]|[^\s:;|[\]]+)`;
const MEMBER = new RegExp(String.raw`^${HOST}:(\d+):(\d+)(?::participant)?\s*(?:;\s*(?:${HOST}:)?(\d+))?$`, 'i');

const isOff = (value: string): boolean => /^(false|no)$/i.test(value);
const unbracketed = (host: string): string => host.replace(/^\[|\]$/g, '');

function toInteger(what: string, text: string, least: number, most: number = MAX_INT): number {
  if (/^[+-]?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new ServerError(
    `${what} is ${JSON.stringify(text)}, which is not a whole number from ${least} to ${most}.`,
    'Write digits only. A comment needs a line of its own.',
  );
}

/** Hands out each setting once, so that those left over are the ones that we do not know. */
class Unread {
  /** The keys as they are written, by their lower case. */
  private readonly spellings: Map<string, string>;

  constructor(readonly settings: Settings) {
    this.spellings = new Map([...settings.keys()].map((key) => [key.toLowerCase(), key]));
  }

  text(key: string): string | undefined {
    // ZooKeeper would ignore it, and so three servers with `Server.1` lines would each run alone.
    const spelling = this.spellings.get(key.toLowerCase()) ?? key;
    if (spelling !== key) throw new ServerError(`${spelling} is not a setting: capitals matter.`, `Write ${key}.`);
    const value = this.settings.get(key);
    this.settings.delete(key);
    return value || undefined;
  }

  /** As in ZooKeeper, -1 asks for the default. */
  integer(key: string, otherwise: number, least = 1): number {
    const text = this.text(key) ?? '-1';
    return text === '-1' ? otherwise : toInteger(key, text, least);
  }
}

type MemberLine = Member & { client: Partial<Address> };

function takeMembers(unread: Unread): Map<number, MemberLine> {
  const members = new Map<number, MemberLine>();
  for (const key of [...unread.settings.keys()].map((each) => each.toLowerCase())) {
    if (!key.startsWith('server.')) continue;
    const text = unread.text(key) ?? '';
    const [, host, quorumPort = '', electionPort = '', clientHost, clientPort] = MEMBER.exec(text) ?? [];
    if (!host) {
      throw new ServerError(
        `${key} is ${JSON.stringify(text)}, which this server cannot use.`,
        'Write host:quorumPort:electionPort. It has no observers, and one address for each member.',
      );
    }
    const port = (digits: string): number => toInteger(`A port of ${key}`, digits, 1, 65_535);
    members.set(toInteger(`The id in ${key}`, key.slice('server.'.length), 0), {
      quorum: { host: unbracketed(host), port: port(quorumPort) },
      election: { host: unbracketed(host), port: port(electionPort) },
      client: { host: clientHost, port: clientPort ? port(clientPort) : undefined },
    });
  }
  return members;
}

function readId(dataFolder: string, members: Map<number, Member>, read: typeof readText): number {
  if (members.size <= 1) return [...members.keys()][0] ?? 0;
  const myid = join(dataFolder, 'myid');
  const id = toInteger(myid, read(myid).trim(), 0);
  if (members.has(id)) return id;
  throw new ServerError(`${myid} says ${id}, and there is no server.${id}.`, 'Correct one of them.');
}

function takeTuning(
  unread: Unread,
): Omit<Config, 'id' | 'peers' | 'isStandalone' | 'clientPort' | 'dataFolder' | 'logFolder'> {
  const tickMs = unread.integer('tickTime', 3000);
  const minSessionMs = unread.integer('minSessionTimeout', Math.min(2 * tickMs, MAX_INT));
  const maxSessionMs = unread.integer('maxSessionTimeout', Math.min(20 * tickMs, MAX_INT));
  if (minSessionMs > maxSessionMs) {
    throw new ServerError(
      `The shortest session (${minSessionMs} ms) is longer than the longest (${maxSessionMs} ms).`,
      'Correct minSessionTimeout or maxSessionTimeout; by default they are 2 and 20 ticks.',
    );
  }
  return {
    tickMs,
    initLimitMs: tickMs * unread.integer('initLimit', 10),
    syncLimitMs: tickMs * unread.integer('syncLimit', 5),
    minSessionMs,
    maxSessionMs,
    maxConnectionsPerAddress: unread.integer('maxClientCnxns', 60, 0),
    snapCount: unread.integer('snapCount', 100_000),
    snapshotsKept: Math.max(unread.integer('autopurge.snapRetainCount', 3, 0), 3),
    // Only "no" turns it off in ZooKeeper, and a typo must not.
    forceSync: unread.text('forceSync') !== 'no',
    reapIntervalMs: unread.integer('znode.container.checkIntervalMs', 60_000),
    allowedCommands: (unread.text('4lw.commands.whitelist') ?? '*').split(',').map((command) => command.trim()),
  };
}

function refuseUnsupported(settings: Settings): void {
  for (const [key, value] of settings) {
    const isObserver = key === 'peerType' && /observer/i.test(value);
    const lack = isObserver ? 'observers' : REFUSED.find(([keys]) => keys.test(key))?.[1];
    if (lack && value !== '' && !isOff(value)) {
      throw new ServerError(`${key} asks for ${lack}, which this server lacks.`, 'Remove it, or use Apache ZooKeeper.');
    }
  }
}

/** Whether a setting that we do not read asks for what we do anyway. */
function isHonoured(key: string, value: string): boolean {
  if (HARMLESS.test(key) || REFUSED.some(([keys]) => keys.test(key))) return true;
  return (isOff(value) ? ALWAYS_OFF : ALWAYS_ON).test(key);
}

function missing(key: string, example: string): never {
  throw new ServerError(`The configuration has no ${key}.`, `Add a line such as ${key}=${example}.`);
}

export function setupOf(settings: Settings, warn: (line: string) => void, read: typeof readText = readText): Setup {
  refuseUnsupported(settings);
  const unread = new Unread(new Map(settings));
  const dataFolder = resolve(unread.text('dataDir') ?? missing('dataDir', '/var/lib/zooquake'));
  const logFolder = resolve(unread.text('dataLogDir') ?? dataFolder);
  const peers = takeMembers(unread);
  const id = readId(dataFolder, peers, read);
  const own = peers.get(id);
  peers.delete(id);

  const portText = unread.text('clientPort');
  const client = {
    host: unbracketed(unread.text('clientPortAddress') ?? own?.client.host ?? LOOPBACK),
    port: portText ? toInteger('clientPort', portText, 0, 65_535) : (own?.client.port ?? missing('clientPort', '2181')),
  };
  const everywhere = unread.text('quorumListenOnAllIPs')?.toLowerCase() === 'true' && { host: '0.0.0.0' };
  const member = own && { quorum: { ...own.quorum, ...everywhere }, election: { ...own.election, ...everywhere } };
  const isStandalone = peers.size === 0 && !(own && unread.text('standaloneEnabled')?.toLowerCase() === 'false');
  const config = { id, peers, isStandalone, clientPort: client.port, dataFolder, logFolder, ...takeTuning(unread) };

  const ignored = [...unread.settings].filter(([key, value]) => !isHonoured(key, value));
  if (ignored.length > 0)
    warn(`Ignoring settings that this server does not have: ${ignored.map(([key]) => key).join(', ')}.`);
  return { config, client, member: peers.size > 0 ? member : undefined };
}
