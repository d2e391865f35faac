import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { describe, expect, it } from 'vitest';
import { programChecker } from '../../checkers/program.js';
import { checkRun } from '../../runs/check-run.js';
import { runTest } from '../../runs/run.js';
import { scratchFolder, zooquake } from '../support/cli.js';
import { prepareTest } from '../support/runs.js';

const CLIENT = `'${process.execPath}' '${fileURLToPath(new URL('fixtures/client.mjs', import.meta.url))}'`;
const SHORT = { workload: 'register', nemeses: ['none'], nodes: 1, rate: 100, timeLimitMs: 2000 };

const run = (options) => runTest({ ...SHORT, store: scratchFolder(), ...options });
const causesOf = ({ doubts }) => doubts.map(({ cause }) => cause);
const isAlive = (pid) => /^[^Z]/.test(execaSync('ps', ['-o', 'state=', '-p', pid], { reject: false }).stdout);

describe('--exec', () => {
  it('judges the history that a program wrote, in the run and again from the store', async () => {
    const { folder, plan, result } = await run({ exec: `${CLIENT} wrong`, model: 'register' });
    const message = expect.stringMatching(/^In your program's history: .* See program\/history, at lines? [\d, ]*3/);
    expect(result).toMatchObject({ verdict: 'invalid', anomalies: [{ type: 'non-linearizable', message }] });
    expect(readFileSync(join(folder, 'program/output.log'), 'utf8')).toContain('SYNC_CONNECTED');
    expect(plan.command).toMatch(/--exec '.* wrong' --model register/);

    const file = join(folder, 'program/history');
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, text.replace('"value":2', '"value":1'));
    expect(await zooquake(['check', folder])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("operations in your program's history: 2 ok, 0 failed, 0 indeterminate"),
    });
    writeFileSync(file, text.replace('"invoke"', '"begin"'));
    expect(causesOf(await checkRun(folder))).toEqual([expect.stringMatching(/cannot be judged: .*line 1/)]);
    writeFileSync(join(folder, 'plan.json'), JSON.stringify(plan).replace(',"model":"register"', ''));
    expect(causesOf(await checkRun(folder))).toEqual(['Your program wrote a history, and nothing judged it.']);
    writeFileSync(join(folder, 'plan.json'), JSON.stringify(plan));
    rmSync(file);
    expect(causesOf(await checkRun(folder))).toEqual(['Your program wrote no history.']);
  });

  it('ends the run at once when the program fails, and quotes it', async () => {
    const { result } = await run({ exec: 'echo "two holders" >&2; exit 3', timeLimitMs: 3_600_000 });
    const evidence = { lines: [expect.stringContaining('two holders')] };
    const message = expect.stringContaining('exited with code 3');
    expect(result).toMatchObject({ verdict: 'invalid', anomalies: [{ type: 'program-failed', message, evidence }] });
  });

  it.each([
    ['SIGINT', 1],
    ['SIGKILL', 1],
    ['SIGINT', 2],
    ['SIGKILL', 2],
  ])('leaves no process of the program after %s, with %i copies', async (signal, copies) => {
    const cwd = scratchFolder();
    // A second copy is frozen, as `copy-pause` leaves one.
    const exec = `trap "" TERM; n=$ZOOQUAKE_COPY; sleep 600 & echo $$ $! >tmp$n; mv tmp$n pids$n; [ $n = 1 ] || kill -STOP $! $$; wait`;
    const flags = ['--exec', exec, ...(copies > 1 ? ['--copies', `${copies}`] : [])];
    const harness = zooquake(['test', '--nodes', '1', '--workload', 'register', ...flags], { cwd });
    const files = Array.from({ length: copies }, (_, at) => join(cwd, `pids${at + 1}`));
    await expect.poll(() => files.every(existsSync), { timeout: 60_000 }).toBe(true);
    const pids = files.flatMap((file) => readFileSync(file, 'utf8').trim().split(' '));
    expect(pids.filter(isAlive)).toHaveLength(2 * copies);
    harness.kill(signal);
    await harness;
    await expect.poll(() => pids.filter(isAlive), { timeout: 5000 }).toEqual([]);
    expect((await checkRun(join(cwd, 'store', readdirSync(join(cwd, 'store'))[0]))).verdict).toBe('unknown');
  });

  it('strikes client links by default, and lets sessions expire within a fault', async () => {
    const { plan } = await prepareTest({ exec: 'true' });
    expect(plan.settings).toEqual({ maxSessionTimeout: '4000' });
    expect(plan.drive.nemeses).toEqual(expect.arrayContaining(['client-partition', 'session-cut', 'blackout', 'kill']));
    expect(plan.drive.nemeses).not.toContain('copy-kill');
    expect(plan.command).toContain('--nemesis clients,partition,pause,kill --time-limit 1m');
    expect((await prepareTest({ exec: 'true', copies: 2 })).plan.drive.nemeses).toContain('copy-kill');
    const inAll = async (exec) => (await prepareTest({ exec, nemeses: ['all'] })).plan.drive.nemeses;
    expect(await inAll('true')).toContain('client-partition');
    expect(await inAll(undefined)).not.toContain('client-partition');
  });

  it.each([
    [{ model: 'register' }, /--model judges/],
    [{ copies: 2 }, /--copies runs your own program/],
    [{ exec: 'true', copies: 0 }, /copies cannot be 0/],
    [{ nemeses: ['clients'] }, /strikes the sessions of a program/],
    [{ nemeses: ['session-cut'] }, /strikes a program of yours/],
    [{ exec: 'true', nemeses: ['copy-kill'] }, /strikes a program of yours/],
    [{ exec: ' ' }, /names no command/],
    [{ exec: 'true', model: 'regster' }, /no model "regster"/],
    [{ exec: 'true', runtime: 'simulation' }, /needs servers/],
  ])('refuses %j', (options, cause) => expect(prepareTest(options)).rejects.toThrow(cause));
});

describe('the end of a program', () => {
  const judge = (end, faults = [{ landed: true, invoked: 2 }]) => {
    const notes = [
      { f: 'program', index: 1, value: { state: 'started' } },
      { f: 'tally', index: 5, value: { nemeses: ['kill'] } },
      ...(end
        ? [{ f: 'program', index: 6, value: { state: 'exited', exit: 0, connections: 1, log: [], ...end } }]
        : []),
    ];
    const { anomalies, doubts = [] } = programChecker.check({ notes, faults, calls: [], operations: [] });
    return [...anomalies.map(({ message }) => `invalid: ${message}`), ...doubts.map(({ cause }) => cause)].join();
  };

  it.each([
    [{}, /^$/],
    [{ exit: 'SIGSEGV' }, /^invalid: .*ended by SIGSEGV/],
    [{ exit: 127 }, /^invalid: .*code 127/],
    [{ exit: 127, connections: 0 }, /^The shell could not run/],
    [{ connections: 0 }, /^Your program never connected/],
    [{ state: 'stopped' }, /^Your program was still running/],
    [{ state: 'stopped', exit: 'SIGTERM' }, /^Your program was still running/],
    [undefined, /^The run ended before/],
  ])('%j', (end, outcome) => expect(judge(end)).toMatch(outcome));

  it('is judged for each copy, by its last life', () => {
    const end = { state: 'exited', exit: 0, connections: 1, log: [] };
    const check = (...values) => {
      const notes = values.map((value, index) => ({ f: 'program', index, value }));
      const { anomalies, doubts = [] } = programChecker.check({ notes, faults: [] });
      return [...anomalies.map(({ message }) => message), ...doubts.map(({ cause }) => cause)].join();
    };
    const lives = [1, 2]
      .map((copy) => ({ state: 'started', copy }))
      .concat({ ...end, copy: 1 }, { state: 'killed', copy: 2 });
    const again = { state: 'started', copy: 2 };
    expect(check(...lives)).toBe('');
    expect(check(...lives, again)).toBe('The run ended before your program did.');
    expect(check(...lives, again, { ...end, copy: 2, exit: 1 })).toBe('Copy 2 of your program exited with code 1.');
  });

  it('proves nothing before a fault has landed', () => {
    const faults = [
      { landed: false, invoked: 2 },
      { landed: true, invoked: 7 },
    ];
    expect(judge({}, faults)).toBe('Your program ended before any fault had landed.');
  });
});
