import type { GeneratorContext } from '../harness/generators.js';
import type { Random } from '../harness/random.js';
import type { Worker } from '../harness/workload.js';
import { PERMISSIONS } from '../protocol/codes.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import type { CreateMode, MultiStep, Outcome, RequestName } from '../systems/zookeeper/history/requests.js';
import { deal, type OperationOf } from './support/deck.js';
import { Rounds, roundOf } from './support/rounds.js';

const ROUNDS = '/races/rounds';
const LATECOMERS = '/races/late';
const PARENTS = ['a', 'b', 'c'];
const PARENT_MODES: CreateMode[] = ['persistent', 'persistent', 'persistent', 'ephemeral'];
const CHILD_MODES: CreateMode[] = ['ephemeral', 'ephemeral', 'persistent', 'ephemeral-sequential'];
/** Every node can still be read, and removed. */
const GRANTS = [PERMISSIONS.all, PERMISSIONS.read | PERMISSIONS.delete | PERMISSIONS.admin];

/** A request, with its path relative to the round's folder. */
type Request =
  | MultiStep
  | { f: 'multi'; steps: MultiStep[] }
  | { f: 'setAcl'; path: string; perms: number }
  | { f: 'getData' | 'exists' | 'getChildren'; path: string; watch: boolean }
  | { f: 'addWatch'; path: string; recursive: boolean }
  | { f: 'close' };

/** Which of a worker's two sessions sends a request, and whether that waits for the burst's oldest open request. */
type Turn = { sender: 0 | 1; waits: boolean; request: Request };

function drawRequest(f: Request['f'], parent: string, random: Random): Request {
  const path = random.pick([parent, `${parent}/x`]);
  const version = random.pick([-1, -1, -1, 0, 1]);
  switch (f) {
    case 'create':
      return { f, path, data: '', mode: random.pick(path === parent ? PARENT_MODES : CHILD_MODES) };
    case 'setData':
      return { f, path, data: '', version };
    case 'delete':
    case 'check':
      return { f, path, version };
    case 'multi': {
      const step = (): Request => drawRequest(random.pick(['create', 'setData', 'delete', 'check']), parent, random);
      return { f, steps: Array.from({ length: random.integer(1, 3) }, step) as MultiStep[] };
    }
    case 'setAcl':
      return { f, path, perms: random.pick(GRANTS) };
    case 'addWatch':
      return { f, path, recursive: random.chance(0.5) };
    case 'close':
      return { f };
    default:
      return { f, path, watch: random.chance(0.7) };
  }
}

/** Draws bursts of plain writes with these requests among them, all on one parent and its children. */
function burstOf(...others: Request['f'][]): (context: GeneratorContext) => { round: number; turns: Turn[] } {
  const menu: Request['f'][] = ['create', 'create', 'setData', 'delete', ...others];
  return (context) => {
    const { random } = context;
    const parent = random.pick(PARENTS);
    const turns = Array.from({ length: random.integer(3, 8) }, () => ({
      sender: random.pick([0, 1] as const),
      waits: random.chance(0.3),
      request: drawRequest(random.pick(menu), parent, random),
    }));
    return { round: roundOf(context), turns };
  };
}

const kinds = {
  closes: { weight: 3, draw: burstOf('close', 'delete') },
  watches: { weight: 2, draw: burstOf('getData', 'exists', 'getChildren') },
  acls: { weight: 1, draw: burstOf('setAcl') },
  multis: { weight: 3, draw: burstOf('multi', 'multi', 'multi', 'getChildren'), needs: 'multi' },
  subscriptions: { weight: 1, draw: burstOf('addWatch', 'getData', 'getChildren'), needs: 'persistent-watches' },
} as const;

type Burst = OperationOf<typeof kinds>;

function send(client: Client, request: Request, folder: string, data: string): Promise<Outcome<RequestName>> {
  if (request.f === 'close') return client.close();
  const placed = (step: MultiStep, at: number): MultiStep => ({
    ...step,
    path: `${folder}/${step.path}`,
    ...('data' in step && { data: `${data}-${at}` }),
  });
  if (request.f === 'multi') return client.send('multi', { steps: request.steps.map(placed) });
  const path = `${folder}/${request.path}`;
  switch (request.f) {
    case 'create':
      return client.create(path, data, request.mode);
    case 'setData':
      return client.setData(path, data, request.version);
    case 'delete':
      return client.delete(path, request.version);
    case 'check':
      throw new RangeError('A check is a step of a multi, and no request of its own');
    case 'setAcl':
      return client.send('setAcl', {
        path,
        acl: [{ perms: request.perms, scheme: 'world', id: 'anyone' }],
        version: -1,
      });
    case 'addWatch':
      return client.send('addWatch', { path, recursive: request.recursive });
    default:
      return client.send(request.f, { path, watch: request.watch });
  }
}

class RacingWorker implements Worker<Burst> {
  private readonly clients: [Client, Client];
  private readonly rounds: Rounds;

  constructor({ newClient }: WorkerContext) {
    this.clients = [newClient(), newClient()];
    this.rounds = new Rounds(this.clients[0], ROUNDS);
  }

  async perform({ round, turns, value }: Burst): Promise<boolean> {
    const folder = await this.rounds.enter(round);
    if (!folder || !(await this.clients[1].ensureConnected())) return false;
    const outcomes: Promise<Outcome<RequestName>>[] = [];
    const closing = new Set<Client>();
    let oldest = 0;
    for (const [at, { sender, waits, request }] of turns.entries()) {
      if (waits && oldest < outcomes.length) await outcomes[oldest++];
      const client = this.clients[sender];
      if (client.node === undefined) continue;
      const data = `${value}-${at}`;
      if (!closing.has(client)) outcomes.push(send(client, request, folder, data));
      // Nothing behind a close is answered, and an unanswered write excuses later replies about its node and its parent.
      else if (request.f === 'create') outcomes.push(client.create(`${LATECOMERS}/${data}`, data, 'ephemeral'));
      if (request.f === 'close') closing.add(client);
    }
    return (await Promise.all(outcomes)).some(({ type }) => type === 'ok');
  }
}

/** The other workloads keep to what careful applications do. This one does not, and so meets bugs in every release. */
export const races: Workload<Burst> = {
  name: 'races',
  summary: 'bursts of random requests that overlap on a few znodes, closes and ACLs among them, follow from one order',
  async setUp(client) {
    for (const path of ['/races', ROUNDS, LATECOMERS]) await client.ensurePath(path);
  },
  generator: deal(kinds),
  worker: (context) => new RacingWorker(context),
};
