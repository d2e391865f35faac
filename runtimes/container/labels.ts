import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type Dockerode from 'dockerode';

const RUN_LABEL = 'zooquake.run';
const OWNER_LABEL = 'zooquake.owner';
const REMOVAL_MS = 15_000;
const POLL_MS = 50;

export type Labels = Record<string, string>;

/** A process id means something only on one machine, in one boot and in one namespace. */
function idSpace(): [machine: string, boot: string, namespace: string] {
  if (!existsSync('/proc/self/ns/pid')) return [hostname(), '', ''];
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return [hostname(), boot, readlinkSync('/proc/self/ns/pid')];
}

/** For everything that one run makes in the engine. */
export function newLabels(): Labels {
  return { [RUN_LABEL]: randomUUID(), [OWNER_LABEL]: [...idSpace(), process.pid].join(' ') };
}

/** True only if we know it: an owner that we cannot see counts as alive. */
function isAbandoned(labels: Labels): boolean {
  const [machine, boot, namespace, pid] = labels[OWNER_LABEL]?.split(' ') ?? [];
  const [ourMachine, ourBoot, ourNamespace] = idSpace();
  if (machine !== ourMachine || namespace !== ourNamespace || !(Number(pid) > 0)) return false;
  if (boot !== ourBoot) return true;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** What carries our label and is chosen, each as the call that removes it. */
async function find(docker: Dockerode, chooses: (labels: Labels) => boolean): Promise<(() => Promise<unknown>)[]> {
  const filters = { label: [RUN_LABEL] };
  const chosen = <Item extends { Labels?: Labels }>(items: Item[] | null): Item[] =>
    (items ?? []).filter((item) => chooses(item.Labels ?? {}));
  // Volumes cannot go while a container uses them.
  const containers = chosen(await docker.listContainers({ all: true, filters }));
  if (containers.length > 0) {
    return containers.map(
      ({ Id }) =>
        () =>
          docker.getContainer(Id).remove({ force: true, v: true }),
    );
  }
  const volumes = chosen((await docker.listVolumes({ filters })).Volumes);
  return volumes.map(
    ({ Name }) =>
      () =>
        docker.getVolume(Name).remove(),
  );
}

/** A removal fails while the engine or another run is at the same one. What will not go is left to the next run. */
async function removeAll(docker: Dockerode, chooses: (labels: Labels) => boolean): Promise<void> {
  const deadline = performance.now() + REMOVAL_MS;
  while (performance.now() < deadline) {
    const removals = await find(docker, chooses).catch(() => []);
    if (removals.length === 0) return;
    const outcomes = await Promise.allSettled(removals.map((remove) => remove()));
    if (outcomes.some(({ status }) => status === 'rejected')) await sleep(POLL_MS);
  }
}

export function removeLabelled(docker: Dockerode, ours: Labels): Promise<void> {
  return removeAll(docker, (labels) => labels[RUN_LABEL] === ours[RUN_LABEL]);
}

/** Removes what runs of this machine left when they were killed. */
export function removeAbandoned(docker: Dockerode): Promise<void> {
  return removeAll(docker, isAbandoned);
}
