// A run that is as hard on a report as it can be: long paths that do not compress, many clients, faults and findings.
import { createCipheriv } from 'node:crypto';

const CLIENTS = 50;
const RATE = 300;
const FAULT_EVERY = 1500;
const FINDING_TYPES = 8;

const nanoseconds = (operation) => Math.round((operation * 1e9) / RATE);

/** Gives the plan, the history as `readHistory` would, and the result. */
export function longRun(operations) {
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16))
    .update(Buffer.alloc(operations + 200))
    .toString('base64url');
  const history = { calls: [], operations: [], faults: [], notes: [] };
  let index = 0;
  const note = (at, f, value) =>
    history.notes.push({
      index: index++,
      time: nanoseconds(at),
      kind: 'note',
      process: 'harness',
      type: 'info',
      f,
      value,
    });

  const timing = { tickMs: 200, initLimit: 15, syncLimit: 10, minSessionMs: 400, maxSessionMs: 4000 };
  note(0, 'start', { capabilities: [], timing, nodes: [1, 2, 3] });
  note(0, 'phase', { name: 'load' });
  for (let at = 0; at < operations; at++) {
    const node = 1 + (at % 3);
    // Offsets that are far apart, so that no path of a sample repeats a part of another.
    const path = `/${noise.slice((at * 7919) % operations).slice(0, 200)}`;
    const isConnect = at < CLIENTS;
    const isAnswered = at % 97 !== 96;
    history.calls.push({
      invoked: index++,
      invokedAt: nanoseconds(at),
      completed: index++,
      completedAt: nanoseconds(at + 1 + (at % 7)),
      process: at % CLIENTS,
      node,
      xid: at,
      f: isConnect ? 'connect' : 'create',
      value: isConnect
        ? { client: `worker-${at}`, timeoutMs: 4000, session: '0x1', grantedMs: 4000 }
        : { path, created: `${path}0`, data: '', mode: 'persistent-sequential' },
      type: isAnswered ? 'ok' : 'info',
      error: isAnswered ? undefined : 'Timeout',
      zxid: isAnswered ? `0x${(at + 1).toString(16)}` : undefined,
    });
    if (at % FAULT_EVERY !== FAULT_EVERY - 1) continue;
    const struck = 1 + (history.faults.length % 3);
    const span = {
      invoked: index++,
      invokedAt: nanoseconds(at),
      completed: index++,
      completedAt: nanoseconds(at + 600),
    };
    history.faults.push({ ...span, f: 'kill', value: {}, landed: true, nodes: [struck], evidence: path });
    note(at, 'node', { node: struck, state: 'killed' });
    note(at, 'node', { node: struck, state: 'started' });
    note(at, 'packet', { from: 1 + (struck % 3), to: struck, port: 'quorum', packet: 'DIFF', fate: 'passed' });
    note(at, 'role', { node: struck, role: 'follower' });
  }

  const anomalies = Array.from({ length: 5 * FINDING_TYPES }, (_, at) => {
    const first = Math.floor((operations * (at + 1)) / (5 * FINDING_TYPES + 2));
    const events = [first, first + Math.floor(operations / 500)].map((call) => history.calls[call].completed);
    return { type: `type-${at % FINDING_TYPES}`, message: 'A write is gone.', guarantee: 'Writes last.', events };
  });
  const info = history.calls.filter(({ type }) => type === 'info').length;
  const result = {
    verdict: 'invalid',
    tested: 'A long run',
    anomalies,
    notes: [],
    doubts: [],
    operations: { ok: operations - info, fail: 0, info },
    checkers: [],
  };
  const timeLimitMs = (1000 * operations) / RATE;
  const plan = {
    format: 1,
    startedAt: '2026-03-01T02:00:00.000Z',
    seed: 1,
    target: { kind: 'builtin' },
    runtime: 'process',
    nodes: 3,
    settings: {},
    jvmArgs: [],
    drive: { kind: 'test', workload: 'long', nemeses: ['kill'], concurrency: CLIENTS, rate: RATE, timeLimitMs },
    checkers: [],
    strict: false,
    subject: { name: 'none', sha256: {} },
    command: 'npm run bench report',
  };
  return { plan, history, result };
}
