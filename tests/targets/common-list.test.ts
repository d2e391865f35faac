import { expect, it } from 'vitest';
import { beside } from '../../runs/packages/upgrade.js';
import { zookeeperTarget } from '../../systems/zookeeper/targets/zookeeper.js';

const release = (version) =>
  zookeeperTarget({ name: '', version, classpath: [], sha256: {} }, { command: '', args: [] });

function membersOn(target, id) {
  const at = (port) => ({ host: '127.0.0.1', port: 20_000 + 100 * id + port });
  const listen = { client: at(1), quorum: at(2), election: at(3) };
  const peers = [{ id: 3 - id, quorum: at(4), election: at(5) }];
  return target.launch({ id, listen, peers, settings: {} }).files['zoo.cfg'].match(/^server\..*/gm);
}

it.each([
  ['3.5.8', '3.6.3', true],
  ['3.6.1', '3.9.6', true],
  ['3.5.10', '3.6.3', false],
  ['3.4.14', '3.5.8', false],
])('in an upgrade from %s to %s, nodes of both share one list of members: %s', (from, to, isShared) => {
  const [first, second] = [release(from), release(to)];
  expect(`${membersOn(beside(first, second), 1)}` === `${membersOn(beside(second, first), 2)}`).toBe(isShared);
});
