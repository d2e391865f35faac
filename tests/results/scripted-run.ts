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

  fault(from, to, f, value, outcome) {
    const common = { kind: 'fault', process: 'nemesis', f, value };
    this.add(to, { ...common, type: 'ok', ...outcome, call: this.add(from, { ...common, type: 'invoke' }) });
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
    writeResult(
      folder,
      resultWith({ ...result, anomalies: numbered(result.anomalies), notes: numbered(result.notes) }),
    );
    for (const [node, log] of Object.entries(logs)) {
      mkdirSync(join(folder, 'nodes', `n${node}`), { recursive: true });
      writeFileSync(join(folder, 'nodes', `n${node}`, 'server.log'), `${log.join('\n')}\n`);
    }
    return folder;
  }
}
