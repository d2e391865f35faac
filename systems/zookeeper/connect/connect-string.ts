import type { Address } from '../../../harness/env.js';
import { InputError } from '../../../history/input-error.js';

/** Where a running ensemble is. Its nodes are numbered from 1 in the order of `addresses`. */
export interface ConnectTarget {
  addresses: Address[];
  /** With no slash at its end, so it is empty for the whole tree. */
  chroot: string;
}

const DEFAULT_PORT = 2181;
const MOST_ADDRESSES = 32;
const ADDRESS = /^(?:\[([\da-f:.]+(?:%\w+)?)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
/** What ZooKeeper forbids in a path: some characters, and names that are empty, `.` or `..`. */
const BAD_PATH = /[\p{Cc}\p{Co}\ufff0-\u{10ffff}]|\/\.{0,2}(?:\/|$)/u;

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

function refusal(cause: string): InputError {
  return new InputError(cause, 'Write it as for any client, such as --connect zk1:2181,zk2:2181,[::1]:2181/chroot.');
}

function parseAddress(text: string): Address {
  const [, bracketed, plain, digits = DEFAULT_PORT] = ADDRESS.exec(text) ?? [];
  const [host, port] = [bracketed ?? plain, Number(digits)];
  if (host === undefined || port < 1 || port > 65_535) throw refusal(`${JSON.stringify(text)} is not a host and port.`);
  // A resolver would take a lone number, which is surely a port, for an IP address.
  if (/^\d+$/.test(host)) throw refusal(`${JSON.stringify(text)} names no host.`);
  return { host: host.toLowerCase(), port };
}

/** Reads ZooKeeper's connect string, `host[:port],...[/chroot]`, whole or split at its commas. */
export function parseConnectString(parts: string | readonly string[]): ConnectTarget {
  const text = [parts].flat().join(',').trim();
  const slash = text.includes('/') ? text.indexOf('/') : text.length;
  const chroot = text.slice(slash).replace(/\/$/, '');
  if (text.includes('://')) throw refusal(`${JSON.stringify(text)} is a URL, and not a connect string.`);
  // ZooKeeper would take the later addresses for a part of the path.
  if (chroot.includes(',')) throw refusal('The chroot must stand once, after the last address.');
  if (BAD_PATH.test(chroot)) throw refusal(`The chroot ${JSON.stringify(chroot)} is not a path of ZooKeeper.`);
  const items = text
    .slice(0, slash)
    .split(',')
    .map((item) => item.trim());
  const parsed = items.filter(Boolean).map(parseAddress);
  const addresses = [...new Map(parsed.map((address) => [formatAddress(address), address])).values()];
  if (addresses.length === 0 || addresses.length > MOST_ADDRESSES) {
    throw refusal(`A connect string needs from 1 to ${MOST_ADDRESSES} addresses, and has ${addresses.length}.`);
  }
  return { addresses, chroot };
}
