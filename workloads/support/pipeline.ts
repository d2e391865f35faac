import type { Random } from '../../harness/random.js';
import type { Capability } from '../../history/notes.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { CreateMode, MultiStep, Outcome, RequestName } from '../../systems/zookeeper/history/requests.js';

const NAMES = ['a', 'a', 'a/x', 'b'];
const MODES: CreateMode[] = ['persistent', 'persistent', 'persistent', 'ephemeral', 'persistent-sequential'];

/** With its path relative to a folder. A list of steps is a multi. */
export type PipelinedRequest =
  MultiStep | MultiStep[] | { f: 'getData' | 'exists' | 'getChildren' | 'sync'; path: string };

/** Mostly writes that can succeed after those before them, so that a refusal comes late and has something to undo. */
export function drawPipeline(random: Random): PipelinedRequest[] {
  const made = new Set<string>();
  const step = (isInMulti: boolean): MultiStep => {
    const path = random.pick(NAMES);
    const version = random.pick([-1, -1, 0, 0, 1]);
    if (made.has(path) === random.chance(0.15)) {
      made.add(path);
      return { f: 'create', path, data: '', mode: random.pick(MODES) };
    }
    const f = random.pick(['setData', 'setData', 'delete', isInMulti ? 'check' : 'delete'] as const);
    if (f === 'delete') made.delete(path);
    return f === 'setData' ? { f, path, data: '', version } : { f, path, version };
  };
  return Array.from({ length: random.integer(4, 12) }, () => {
    if (random.chance(0.3))
      return { f: random.pick(['getData', 'exists', 'getChildren', 'sync']), path: random.pick(NAMES) };
    return random.chance(0.35) ? Array.from({ length: random.integer(1, 4) }, () => step(true)) : step(false);
  });
}

/** Each write has data of its own, which begins with `value`. */
export function sendPipeline(
  client: Client,
  requests: PipelinedRequest[],
  { folder, value }: { folder: string; value: string },
  capabilities: readonly Capability[],
): Promise<Outcome<RequestName>>[] {
  let serial = 0;
  const placed = <Request extends { path: string }>(request: Request): Request => ({
    ...request,
    path: `${folder}/${request.path}`,
    ...('data' in request && { data: `${value}-${serial++}` }),
  });
  return requests.flatMap((each): Promise<Outcome<RequestName>> | [] => {
    if (Array.isArray(each))
      return capabilities.includes('multi') ? client.send('multi', { steps: each.map(placed) }) : [];
    const { f, ...args } = placed(each);
    return f === 'check' ? [] : client.send(f, args);
  });
}
