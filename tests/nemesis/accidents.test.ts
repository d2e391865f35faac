import { describe, expect, it } from 'vitest';
import { notesOf } from '../../history/history.js';
import { corrupt } from '../../nemesis/corrupt.js';
import { prepareTest, simulate } from '../support/runs.js';

const TEST = { workload: 'set', concurrency: 3, rate: 40, timeLimitMs: 5000, settings: { tickTime: '100' } };
const aim = { at: 'follower', order: [1, 2, 3] };
const scheduled = (faults, options = {}) =>
  simulate({ ...TEST, nemeses: [...new Set(faults.map(({ nemesis }) => nemesis))], schedule: { faults }, ...options });
const flip = (where) => ({ aim, role: 'log', how: 'flip', which: 0, where, bit: 0, durationMs: 0 });

describe('an accident', () => {
  it('overlaps no other fault, and leaves a correct server valid', async () => {
    const { history, result } = await simulate({ ...TEST, nemeses: ['wipe', 'corrupt', 'kill', 'partition'] });
    expect(result.verdict).toBe('valid');
    const accidents = history.faults.filter(({ f }) => f === 'wipe' || f === 'corrupt');
    expect(accidents.length).toBeGreaterThan(1);
    for (const accident of accidents) {
      const during = history.faults.filter((f) => f.invoked < accident.completed && accident.invoked < f.completed);
      expect(during).toEqual([accident]);
    }
  });

  it('waits for a fault that is in force', async () => {
    const { history } = await scheduled([
      { atMs: 100, nemesis: 'pause', fault: { aim, durationMs: 2000 } },
      { atMs: 500, nemesis: 'wipe', fault: { aim, keeps: 'nothing', durationMs: 0 } },
    ]);
    const [pause, wipe] = history.faults;
    expect(wipe.invoked).toBeGreaterThan(pause.completed);
    expect(wipe.evidence).toMatch(/^removed all data on node \d; it rejoined$/);
  });

  it('leaves the data alone unless the others take writes without the node', async () => {
    const unsafe = {
      ...corrupt,
      async strike(fault, run) {
        const leader = await run.cluster.leader();
        await run.cluster.kill(leader);
        const strike = await corrupt.strike({ ...fault, aim: { ...aim, at: 'minority' } }, run);
        await run.cluster.start(leader);
        return strike;
      },
    };
    const { history } = await scheduled([{ atMs: 1000, nemesis: 'corrupt', fault: flip(0.5) }], { nemeses: [unsafe] });
    expect(history.faults).toMatchObject([{ landed: false, evidence: expect.stringContaining('left alone') }]);
    expect(notesOf(history, 'rule').filter(({ value }) => value.leaves)).toEqual([]);
  });

  it('lets a node refuse to start, and then wipes it', async () => {
    const { history, result } = await scheduled([{ atMs: 2000, nemesis: 'corrupt', fault: flip(0.5) }]);
    expect(history.faults[0].evidence).toMatch(/flipped .* refused to start \(.*damaged.*\), was wiped, and rejoined/);
    expect(result.verdict).toBe('valid');
  });

  it('shows a server that ignores its checksums, and says who served wrong data', async () => {
    const target = { kind: 'builtin', defect: 'ignored-checksum' };
    // Many a bit of a log is of no consequence to the tree.
    const faults = [0.2, 0.35, 0.5, 0.65, 0.8, 0.9].map((where) => ({
      atMs: 1000,
      nemesis: 'corrupt',
      fault: flip(where),
    }));
    const origins = [];
    for (let seed = 1; seed < 20 && origins.length === 0; seed++) {
      const { result } = await scheduled(faults, { target, seed });
      origins.push(...result.anomalies.flatMap(({ type, origin }) => (type === 'diverged-replica' ? origin : [])));
    }
    expect(origins[0]).toMatch(/Node \d served wrong data from damaged files \(.*flipped .* in log\./);
  });

  it('must be named, and needs three voters', async () => {
    const { plan } = await prepareTest({ nemeses: ['all'] });
    expect(plan.drive.nemeses.filter((name) => name === 'wipe' || name === 'corrupt')).toEqual([]);
    await expect(prepareTest({ nemeses: ['wipe'], nodes: 2 })).rejects.toThrow('quorum of the other nodes');
  });
});
