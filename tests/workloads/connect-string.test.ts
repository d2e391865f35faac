import { expect, test } from 'vitest';
import { InputError } from '../../history/input-error.js';
import { formatAddress, parseConnectString } from '../../systems/zookeeper/connect/connect-string.js';
import { prepareTest } from '../support/runs.js';

test.each([
  ['zk1:2182,zk2', ['zk1:2182', 'zk2:2181'], ''],
  [' ZK1:2181 , zk2:2181,,zk1 \r\n', ['zk1:2181', 'zk2:2181'], ''],
  ['10.0.0.1:2181,[::1]:2182,[fe80::1%eth0]', ['10.0.0.1:2181', '[::1]:2182', '[fe80::1%eth0]:2181'], ''],
  ['zk1,zk2/apps/tëst 1', ['zk1:2181', 'zk2:2181'], '/apps/tëst 1'],
  [['zk1', 'zk2/apps/'], ['zk1:2181', 'zk2:2181'], '/apps'],
  ['zk1/', ['zk1:2181'], ''],
])('%j is read as a client would read it', (text, addresses, chroot) => {
  const parsed = parseConnectString(text);
  expect([parsed.addresses.map(formatAddress), parsed.chroot]).toEqual([addresses, chroot]);
});

test.each([
  ['zk1:port', 'not a host and port'],
  ['zk1:0', 'not a host and port'],
  ['zk1:65536', 'not a host and port'],
  ['zk1:2181;zk2:2181', 'not a host and port'],
  ['zk1:2181 zk2:2181', 'not a host and port'],
  ['::1', 'not a host and port'],
  ['zk1:2181,2182', 'names no host'],
  ['zk://zk1:2181', 'is a URL'],
  ['zk1/apps,zk2/apps', 'after the last address'],
  ['zk1/apps/../other', 'not a path'],
  ['zk1//apps', 'not a path'],
  ['/apps', 'has 0'],
  [Array.from({ length: 33 }, (_, at) => `zk${at}`), 'has 33'],
])('%j is refused', (text, cause) => {
  expect(() => parseConnectString(text)).toThrow(InputError);
  expect(() => parseConnectString(text)).toThrow(cause);
});

test.each([
  [{ nemeses: ['kill'] }, 'No fault'],
  [{ settings: { tickTime: '100' } }, '--set'],
  [{ nodes: 3 }, '--nodes'],
  [{ runtime: 'simulation' }, '--runtime'],
  [{ preload: 10 }, '--preload'],
  [{ upgradeTo: '3.9.6', observers: 1 }, '--observers or --upgrade-to'],
])('--connect with %j is refused before anything is dialled', async (options, cause) => {
  const target = { kind: 'connect', addresses: ['127.0.0.1:1'] };
  await expect(prepareTest({ target, ...options })).rejects.toThrow(cause);
});

test.each([
  [{ nemeses: ['all'] }, 'cannot be trusted under faults'],
  [{ runtime: 'simulation' }, 'needs a real network'],
])('compatibility with %j is refused', async (options, cause) => {
  await expect(prepareTest({ workload: 'compatibility', ...options })).rejects.toThrow(cause);
});
