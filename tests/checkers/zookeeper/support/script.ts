import { abridged, judge } from '../../../../checkers/judge.js';
import { runCheckers } from '../../../../checkers/run/index.js';
import { zookeeperCheckers } from '../../../../checkers/zookeeper/index.js';
import { HistoryBuilder } from '../../../../history/history-builder.js';
import { Ensemble } from './ensemble.js';

const LONG_SESSION_MS = 60_000;

export function historyOf(events) {
  const builder = new HistoryBuilder();
  for (const event of events) builder.add(event);
  return builder.history;
}

export const judged = (events, { checkers = [], strict = false } = {}) =>
  abridged(judge(historyOf(events), [...zookeeperCheckers, ...runCheckers, ...checkers], { strict }));
export const typesOf = (findings) => [...new Set(findings.map(({ type }) => type))].sort();

/** Ways to falsify a reply. */
export const saying = (fields) => (reply) => ({ ...reply, error: undefined, answer: { ...reply.answer, ...fields } });
export const withStat = (fields) => (reply) => saying({ stat: { ...reply.answer.stat, ...fields } })(reply);
export const refusing = (error) => (reply) => ({ ...reply, error });
export const atZxid = (zxid) => (reply) => ({ ...reply, zxid });

/** An ensemble for stories told step by step. Node 1 leads, and a replica lags until it has a write to answer. */
class Script extends Ensemble {
  open(node, timeoutMs = LONG_SESSION_MS, traits = {}) {
    const client = { ...this.client(`client-${node}`, timeoutMs), ...traits };
    this.connect(client, node);
    return client;
  }

  /** Takes a client's session to a node. */
  move(client, node) {
    this.drop(client);
    this.connect(client, node);
    while (client.queue.length > 0) this.serve(client);
  }

  /** Sends a request and has it answered. Gives the true reply, which `alter` may falsify. */
  ask(client, f, args, alter = (reply) => reply) {
    let truth;
    this.send(client, f, args);
    this.alter = (reply) => {
      truth = reply;
      return alter(reply);
    };
    this.serve(client);
    while (client.queue.length > 0 && this.advance(client.replica));
    return truth;
  }

  /** Has a write that changes nothing answered as `alter` says, in place of this one. */
  pretend(client, f, args, alter) {
    this.send(client, f, args);
    client.queue[0].f = 'nothing';
    this.alter = alter;
    this.commit(client.queue[0]);
    this.catchUp(client.replica);
  }

  /** Sends a write whose answer never comes. It is committed only if the story says so. */
  lose(client, f, args) {
    this.send(client, f, args);
    this.drop(client);
    return this.strays.pop();
  }

  create(client, path, mode = 'persistent', more = {}) {
    return this.ask(client, 'create', { path, data: 'made', mode, ...more });
  }

  set(client, path, data, alter) {
    return this.ask(client, 'setData', { path, data, version: -1 }, alter);
  }

  get(client, path, alter) {
    return this.ask(client, 'getData', { path }, alter);
  }

  watch(client, path, f = 'getData') {
    return this.ask(client, f, { path, watch: true });
  }

  passBarrier(client) {
    this.barrier(client);
    this.serve(client);
    this.catchUp(client.replica);
  }

  expire({ session }) {
    this.commit({ f: 'close', session });
  }

  /** Keeps the last transaction from these nodes, which go on as if they had applied it. */
  skipOn(...nodes) {
    this.log.at(-1).skippedBy = nodes;
  }

  spread() {
    for (const replica of this.replicas) this.catchUp(replica);
  }

  wait(ms) {
    this.nowMs += ms;
  }

  stall(ms) {
    this.wait(ms);
    this.note('stall', { ms });
  }

  conclude() {
    this.spread();
    for (const { clients } of this.replicas) for (const client of clients) this.drop(client);
    this.note('phase', { name: 'heal' });
    this.wait(LONG_SESSION_MS);
    for (const session of [...this.leader.sessions.keys()]) this.expire({ session });
    this.readReplicas('final');
    this.note('end', {});
  }
}

/**
 * Records a story and the end of its run. The story is given the ensemble, which holds the nodes `/` and `/x`, and a
 * client on each server.
 */
export function record(story, { capabilities, localSessions, tickMs, concludes = true } = {}) {
  const events = [];
  const run = new Script((event) => events.push(event), capabilities, localSessions, tickMs);
  for (const node of [1, 2, 3]) run.note('role', { node, role: node === 1 ? 'leader' : 'follower' });
  const [a, b, c] = [1, 2, 3].map((node) => run.open(node));
  for (const path of ['/', '/x']) run.create(a, path);
  run.spread();
  story({ run, a, b, c });
  if (concludes) run.conclude();
  return events;
}
