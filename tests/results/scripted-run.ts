import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRunFolder, writeResult } from '../../results/store.js';

export const HOSTILE = `</script></style><img src=x onerror="throw 1"><b id="injected">&amp;'`;

export const STAT = {
  czxid: '0x100000004',
  mzxid: '0x100000004',
  pzxid: '0x100000004',
  ctime: 1,
  mtime: 1,
  version: 0,
  cversion: 0,
  aversion: 0,
  ephemeralOwner: '0x0',
  dataLength: 0,
  numChildren: 0,
};

export function planWith(changes = {}) {
  return {
    format: 1,
    startedAt: '2026-03-01T02:00:07.123Z',
    seed: 7,
    target: { kind: 'release', version: '3.9.6' },
    runtime: 'process',
    nodes: 3,
    settings: {},
    jvmArgs: [],
    drive: { kind: 'test', workload: 'ephemeral', nemeses: ['kill'], concurrency: 2, rate: 0, timeLimitMs: 10_000 },
    checkers: [],
    strict: false,
    subject: { name: 'ZooKeeper 3.9.6', sha256: {} },
    command: 'zooquake test --zookeeper 3.9.6 --seed 7',
    ...changes,
  };
}

export function resultWith(changes = {}) {
  return {
    verdict: changes.anomalies?.length ? 'invalid' : 'valid',
    tested: 'ZooKeeper 3.9.6, ephemeral under kill',
    anomalies: [],
    notes: [],
    doubts: [],
    operations: { ok: 10, fail: 2, info: 1 },
    checkers: [],
    ...changes,
  };
}

export function anomalyWith(changes = {}) {
  return { type: 'lost-write', message: 'A write is gone.', guarantee: 'Writes last.', events: [], ...changes };
}

/** A history that a test writes event by event, in any order. Times are in seconds. */
export class Script {
  events = [];

  constructor() {
    const timing = { tickMs: 200, initLimit: 10, syncLimit: 5, minSessionMs: 400, maxSessionMs: 4000 };
    this.note(0, 'start', { capabilities: ['multi'], timing, nodes: [1, 2, 3] });
    for (const node of [1, 2, 3]) {
      this.note(0.1, 'node', { node, state: 'started' });
      this.note(0.5, 'role', { node, role: node === 3 ? 'leader' : 'follower' });
    }
    this.note(1, 'phase', { name: 'load' });
  }

  add(seconds, event) {
    const stamped = { time: Math.round(seconds * 1e9), ...event };
    this.events.push(stamped);
    return stamped;
  }

  note(seconds, f, value) {
    return this.add(seconds, { kind: 'note', process: 'harness', type: 'info', f, value });
  }

  /** Gives the completion. */
  call(from, to, f, value, { process = 0, node = 1, session = '0xa1', ...outcome } = {}) {
    const common = { kind: 'request', process, node, session, xid: 1, f, value };
    return this.add(to, { ...common, type: 'ok', ...outcome, call: this.add(from, { ...common, type: 'invoke' }) });
  }

  connect(seconds, client, context) {
    const value = { client, timeoutMs: 2000, session: context.session, grantedMs: 2000 };
    return this.call(seconds, seconds + 0.01, 'connect', value, context);
  }

  /** Gives the invocation. */
  fault(from, to, f, value, outcome) {
    const common = { kind: 'fault', process: 'nemesis', f, value };
    const call = this.add(from, { ...common, type: 'invoke' });
    this.add(to, { ...common, type: 'ok', ...outcome, call });
    return call;
  }

  /** Makes the run's folder. An anomaly's `events` are the objects that the other methods gave. */
  save(store, { plan = {}, result = {}, logs = {} } = {}) {
    const events = this.events.toSorted((a, b) => a.time - b.time);
    const indexes = new Map(events.map((event, index) => [event, index]));
    const lines = events.map(
      (event, index) => `${JSON.stringify({ index, ...event, call: indexes.get(event.call) })}\n`,
    );
    const folder = createRunFolder(store, planWith(plan));
    writeFileSync(join(folder, 'history.jsonl'), lines.join(''));
    const numbered = (anomalies = []) =>
      anomalies.map((anomaly) => ({ ...anomaly, events: anomaly.events.map((event) => indexes.get(event)) }));
    const availability = result.availability?.map((row) => ({ ...row, event: indexes.get(row.event) }));
    writeResult(
      folder,
      resultWith({ ...result, availability, anomalies: numbered(result.anomalies), notes: numbered(result.notes) }),
    );
    for (const [node, log] of Object.entries(logs)) {
      mkdirSync(join(folder, 'nodes', `n${node}`), { recursive: true });
      writeFileSync(join(folder, 'nodes', `n${node}`, 'server.log'), `${log.join('\n')}\n`);
    }
    return folder;
  }
}

/** Ten seconds in which a leader is killed and an ephemeral outlives its session. */
export function orphanRun({ path = '/lock', client = 'namenode', logLine = 'Expiring session 0xa1' } = {}) {
  const script = new Script();
  script.connect(1.1, 'reader', { process: 1, session: '0xb2' });
  for (let at = 1.2; at < 9; at += 0.1)
    script.call(at, at + 0.002, 'sync', { path: '/' }, { process: 1, session: '0xb2' });
  script.connect(2, client, { session: '0xa1' });
  const packet = (seconds, from, to, name, fate, more) =>
    script.note(seconds, 'packet', { from, to, port: 'quorum', packet: name, fate, ...more });
  packet(3.01, 3, 1, 'PROPOSAL', 'passed', { zxid: '0x100000004', session: '0xa1', detail: path });
  packet(3.02, 1, 3, 'ACK', 'held', { zxid: '0x100000004' });
  packet(3.5, 3, 2, 'COMMIT', 'cut', { zxid: '0x100000003' });
  const lost = { type: 'info', error: 'ConnectionLoss' };
  const create = script.call(3, 3.6, 'create', { path, data: '', mode: 'ephemeral' }, lost);
  script.note(3.6, 'disconnect', { process: 0, session: '0xa1', by: 'server' });
  script.fault(5, 6, 'kill', { aim: 'leader' }, { nodes: [3], evidence: 'the process ended' });
  script.fault(7, 7.5, 'pause', {}, { type: 'fail', evidence: 'nobody was running' });
  script.note(5, 'node', { node: 3, state: 'killed' });
  script.note(5.4, 'role', { node: 2, role: 'leader' });
  script.note(6, 'node', { node: 3, state: 'started' });
  packet(6.3, 2, 3, 'SNAP', 'passed');
  script.note(6.4, 'role', { node: 3, role: 'follower' });
  script.note(6.5, 'clock', { node: 1, offsetMs: -60_000 });
  const reading = script.note(10, 'replica', { node: 1, round: 1, entries: [{ path, data: '', stat: STAT }] });
  const anomaly = anomalyWith({
    type: 'orphaned-ephemeral',
    message: `${path} outlived its session.`,
    guarantee: 'An ephemeral goes with its session.',
    events: [create, reading],
    evidence: { kind: 'session', session: '0xa1' },
  });
  const chatter = Array.from({ length: 3000 }, (_, at) => `[${(at / 20).toFixed(3)}] INFO chatter 0xa1f`);
  const routine = '[3.000] INFO Accepted socket connection from /127.0.0.1:4000';
  const telling = '[6.100] INFO Reading snapshot /home/me/store/run/nodes/n3/data/snapshot.1';
  return { script, anomaly, logs: { 3: [...chatter, routine, telling, `[9.900] ${logLine}`] } };
}
