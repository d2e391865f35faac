/** With these ticks, syncLimit is 2 s. */
const options = () => ({ tickMs: 400 });
const CALM_MS = 5000;

/** A server hangs up on `b` after a calm. The look-alike has `before` at the end of the calm, and `after` once it has hung up. */
function hangUp(lookAlike, { before, after, timeoutMs }) {
  return {
    type: 'needless-disconnect',
    breach: `a server hangs up in a calm, and it is not so that ${lookAlike}`,
    lookAlike,
    options,
    story(cast, isFaulty) {
      const { run } = cast;
      run.note('catch-up', { node: 2, leader: 1, how: 'DIFF', startedAt: 0, from: '0x0', reached: 'UPTODATE' });
      run.note('phase', { name: 'load' });
      const client = run.open(2, isFaulty ? undefined : timeoutMs);
      run.wait(CALM_MS);
      if (!isFaulty) before?.({ ...cast, client });
      run.drop(client, 'server');
      if (!isFaulty) after?.(cast);
    },
  };
}

export const hangUpCases = [
  hangUp('a link was cut a moment ago', {
    before({ run }) {
      for (const active of [true, false]) run.note('rule', { id: 1, on: 'links', active, description: 'cut' });
      run.wait(2000);
    },
  }),
  hangUp('a node was killed, which is noted only afterwards', {
    after: ({ run }) => run.note('node', { node: 1, state: 'killed' }),
  }),
  hangUp('a reply to another client was slow', {
    before({ run, a }) {
      run.send(a, 'getData', { path: '/x' });
      run.wait(600);
      run.serve(a);
    },
  }),
  hangUp('a follower had long owed an ACK', {
    after: ({ run }) => run.note('unacknowledged', { node: 2, waitedMs: 2000 }),
  }),
  hangUp('the harness was stalled', { before: ({ run }) => run.stall(600) }),
  hangUp('the session has so short a timeout that a busy machine can cost it', { timeoutMs: 800 }),
  hangUp('the session was asked for on another node', {
    before({ run, client }) {
      const twin = { ...client, queue: [] };
      run.connect(twin, 3);
      run.drop(twin);
    },
  }),
  hangUp('its request was too large', {
    before: ({ run, client }) =>
      run.send(client, 'setData', { path: '/x', data: '…(1100000 characters, hash 1)', version: -1 }),
  }),
];
