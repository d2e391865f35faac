import { InputError } from '../history/input-error.js';
import { writableCache } from '../runtimes/cache.js';
import { findJava } from '../systems/zookeeper/targets/java.js';
import { findMaven } from '../systems/zookeeper/targets/maven.js';

/** Whether this machine has one thing that some runs need. */
export type Diagnosis = { name: string; neededFor: string } & (
  | { ok: true; found: string }
  | { ok: false; cause: string; nextStep: string }
);

/** Each goes the way that a run would, so that the doctor and a run cannot disagree. */
const CHECKS: { name: string; neededFor: string; find(): Promise<string> }[] = [
  {
    name: 'node',
    neededFor: 'everything; our own server needs nothing else',
    find: async () => `Node ${process.versions.node} on ${process.platform} ${process.arch}`,
  },
  {
    name: 'cache',
    neededFor: 'keeping jars and the shim',
    find: async () => writableCache(),
  },
  {
    name: 'java',
    neededFor: '--zookeeper and --zookeeper-home as processes',
    find: () => findJava().then(({ version, command }) => `Java ${version} at ${command}`),
  },
  {
    name: 'maven',
    neededFor: 'the first run of each --zookeeper release, unless it comes in an official image',
    find: findMaven,
  },
  {
    name: 'shim',
    neededFor: 'clock, disk and membership faults; ZooKeeper up to 3.4.5, 3.5.0 to 3.5.8, 3.6.0 and 3.6.1',
    async find() {
      const { checkShim } = await import('../runtimes/process.js');
      return `builds and loads, from ${await checkShim()}`;
    },
  },
  {
    name: 'docker',
    neededFor: '--runtime container and --image',
    find: async () => (await import('../runtimes/container/runtime.js')).checkEngine(),
  },
  {
    name: 'namespaces',
    neededFor: '--runtime namespace, --opensaf-home and the bugs of addresses',
    find: async () => (await import('../runtimes/namespace/hub.js')).checkNamespaces(),
  },
];

export function diagnose(): Promise<Diagnosis[]> {
  return Promise.all(
    CHECKS.map(async ({ name, neededFor, find }): Promise<Diagnosis> => {
      try {
        return { name, neededFor, ok: true, found: await find() };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { name, neededFor, ok: false, cause: error.message, nextStep: error.nextStep };
      }
    }),
  );
}
