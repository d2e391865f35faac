import { onTestFinished } from 'vitest';
import { startServer } from '../../../server/start-server.js';
import { builtinTarget } from '../../../systems/zookeeper/targets/builtin.js';
import { ask, Ensemble, until } from './ensemble.js';
import { WireClient } from './wire-client.js';

/** A server in this process, until the test ends. */
export async function server(options = {}) {
  const running = await startServer(options);
  onTestFinished(running.stop);
  return running;
}

/** Processes that serve, until the test ends. The limits are wide, so that a busy machine causes no election. */
export async function ensemble(size, settings = {}, target = builtinTarget()) {
  const limits = { tickTime: '100', initLimit: '100', syncLimit: '300', maxSessionTimeout: '60000' };
  const prepared = await Ensemble.prepare(target, size, { ...limits, ...settings });
  onTestFinished(() => prepared.close());
  return prepared.start();
}

export async function connect({ port }, request = {}) {
  const client = await WireClient.connect(port, request);
  onTestFinished(() => client.socket.destroy());
  return client;
}

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Every node's data, Stat and ACL, as one replica has them after a sync. */
export async function treeOf(client, path = '/') {
  if (path === '/') await client.must('sync', { path });
  const [{ children }, { data, stat }, { acl }] = await Promise.all(
    ['getChildren', 'getData', 'getAcl'].map((op) => client.must(op, { path, watch: false })),
  );
  const below = await Promise.all(children.map((name) => treeOf(client, `${path === '/' ? '' : path}/${name}`)));
  return Object.assign({ [path]: { data: data?.toString('base64'), stat, acl } }, ...below);
}

/** One figure of `mntr`. */
export async function metric({ port }, name) {
  return Number(new RegExp(`^zk_${name}\t(.*)$`, 'm').exec(await ask(port, 'mntr'))?.[1]);
}

export const logged = (node, pattern) => until(`node ${node.id} logs ${pattern}`, () => pattern.test(node.log));

/** The leader of a serving ensemble, and then its followers. */
export async function byRole(running) {
  const leader = await running.leader();
  return [leader, ...running.nodes.filter((node) => node !== leader)];
}
