import { expect, it, vi } from 'vitest';
import { conduct } from '../../harness/runner.js';
import { Trouble } from '../../harness/trouble.js';
import { settingsFor } from '../../runs/prepare.js';
import { openWorld } from '../../runs/runtimes.js';
import { prepareTest } from '../support/runs.js';

/** A short simulated run with a power loss, which is aborted if it is still going after ten virtual minutes. */
async function simulatedSetup() {
  const options = { runtime: 'simulation', seed: 1, workload: 'set', nemeses: ['power-loss'], timeLimitMs: 3000 };
  const { plan, system, target, packages } = await prepareTest(options);
  const world = await openWorld(plan, ['disks']);
  const stuck = new AbortController();
  world.env.clock.after(600_000, () => stuck.abort());
  const events = [];
  const onEvent = (event) => events.push(event);
  const settings = settingsFor(system, plan);
  return { setup: { ...world, system, target, packages, nodes: 3, settings, signal: stuck.signal, onEvent }, events };
}

it('starts the nodes again and ends the run when the runtime refuses a power loss', async () => {
  const { setup, events } = await simulatedSetup();
  const refusal = { cause: 'The shim saw no write.', nextStep: 'Do without disk faults.' };
  setup.runtime.disks.loseUnsynced = () => Promise.reject(new Trouble(refusal));
  await conduct(setup);
  expect(events.filter(({ f }) => f === 'trouble').map(({ value }) => value)).toEqual([refusal]);
  expect(events.map(({ f }) => f)).toContain('end');
});

it('ends the run when a fault runs into trouble while it holds a node down', async () => {
  const { setup, events } = await simulatedSetup();
  const holding = {
    async run({ cluster }) {
      await cluster.holdDown([1]);
      throw new Trouble({ cause: 'It failed halfway.', nextStep: 'Repeat the run.' });
    },
  };
  await conduct({ ...setup, packages: [...setup.packages, holding] });
  expect(events.map(({ f }) => f)).toContain('end');
});

it('closes the net even when a package fails to close', async () => {
  const { setup } = await simulatedSetup();
  let closeNet;
  const failing = {
    async open({ cluster }) {
      closeNet = vi.spyOn(cluster.net, 'close');
    },
    close: () => Promise.reject(new Error('It will not close.')),
  };
  await expect(conduct({ ...setup, packages: [failing] })).rejects.toThrow('It will not close.');
  expect(closeNet).toHaveBeenCalledOnce();
});

it("closes the runtime when a system's own code throws", async () => {
  const { setup } = await simulatedSetup();
  const close = vi.spyOn(setup.runtime, 'close');
  const clients = () => {
    throw new Error('No clients.');
  };
  await expect(conduct({ ...setup, system: { ...setup.system, clients } })).rejects.toThrow('No clients.');
  expect(close).toHaveBeenCalledOnce();
});
