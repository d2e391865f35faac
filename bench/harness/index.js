// Requests a second that the harness records, beside those that a bare client gets.
import { setTimeout as sleep } from 'node:timers/promises';
import { repeat } from '../../dist/harness/generators.js';
import { localRelease } from '../../dist/systems/zookeeper/targets/local.js';
import { Ensemble } from '../../tests/server/support/ensemble.js';
import { openClients, VALUE } from '../server/loads.js';
import { median, report } from '../support/figures.js';
import { whileRecording } from '../support/recording.js';

const VERSION = '3.9.6';
const SETTINGS = { tickTime: '2000', initLimit: '10', syncLimit: '5', maxSessionTimeout: '600000' };
const SAMPLE_MS = 1000;
const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;
const TEXT = VALUE.toString();

/** Says whether a session's nth request is a write. */
const LOADS = { reads: () => false, 'half writes': (n) => n % 2 === 0, writes: () => true };

/** Successful requests a second. Each session sends its next when its last is answered. */
async function bareRate(clients, isWrite) {
  const start = performance.now();
  let count = 0;
  const work = async (client, session) => {
    const path = `/n${session}`;
    for (let n = 0; performance.now() - start < SAMPLE_MS; n++, count++) {
      await (isWrite(n)
        ? client.must('setData', { path, data: VALUE, version: -1 })
        : client.must('getData', { path, watch: false }));
    }
  };
  await Promise.all(clients.map(work));
  return (1000 * count) / (performance.now() - start);
}

/** The same requests as a workload, whose workers wait while it is the bare client's turn. */
class Turns {
  #isWrite;
  #open;
  #gate = this.#closedGate();

  workload = {
    name: 'bench',
    summary: 'one request to an operation',
    generator: () => repeat((_, n) => ({ f: 'request', n })),
    worker: ({ newClient, worker, nodes, time }) => {
      const client = newClient();
      const path = `/n${worker}`;
      const perform = async ({ n }) => {
        if (!this.#isWrite) await time.within(3_600_000, this.#gate);
        if (client.node === undefined) {
          await client.connect(nodes[worker % nodes.length]);
          await client.ensurePath(path, TEXT);
        }
        return (await (this.#isWrite?.(n) ? client.setData(path, TEXT) : client.getData(path))).type === 'ok';
      };
      return { perform };
    },
  };

  async rate(answered, isWrite) {
    const [start, before] = [performance.now(), answered()];
    this.#isWrite = isWrite;
    this.#open();
    await sleep(SAMPLE_MS);
    this.#isWrite = undefined;
    this.#gate = this.#closedGate();
    return (1000 * (answered() - before)) / (performance.now() - start);
  }

  #closedGate() {
    return new Promise((open) => {
      this.#open = open;
    });
  }
}

/**
 * The bare client has an ensemble of its own, alike but with no proxy between its nodes, so that all of the proxy's
 * cost falls on the harness. The two take turns, so that a change in the machine's speed falls on both.
 */
async function speed() {
  const bare = await Ensemble.prepare(await localRelease(VERSION, { jvmArgs: [] }), 3, SETTINGS);
  try {
    const clients = await openClients(await bare.start());
    const turns = new Turns();
    const target = { kind: 'release', version: VERSION };
    const options = { target, settings: SETTINGS, workload: turns.workload, nemeses: ['none'], rate: 0 };
    await whileRecording({ ...options, concurrency: clients.length }, async (answered) => {
      const samples = Object.fromEntries(Object.keys(LOADS).map((name) => [name, []]));
      for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        for (const [name, isWrite] of Object.entries(LOADS)) {
          const pair = [await turns.rate(answered, isWrite), await bareRate(clients, isWrite)];
          if (round >= 0) samples[name].push(pair);
        }
      }
      for (const [name, pairs] of Object.entries(samples)) {
        const [recorded, unrecorded] = [0, 1].map((side) => Math.round(median(pairs.map((pair) => pair[side]))));
        const text = `${recorded}/s recorded, ${unrecorded}/s bare, ratio ${(recorded / unrecorded).toFixed(2)}`;
        report(`${name}, ${clients.length} sessions`, text, 'at least 0.5', recorded / unrecorded >= 0.5);
      }
    });
  } finally {
    await bare.close();
  }
}

await speed();
