import { writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { readHistory } from '../../history/run-files.js';
import { plan, settle } from '../../runs/plan.js';
import { run } from '../../runs/run.js';
import { builtinTarget } from '../../systems/zookeeper/targets/builtin.js';
import { CLI, jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { zookeeperWith } from '../support/runs.js';
import { lacksCommands } from '../support/tools.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/own-target.ts', import.meta.url));
const SHORT = { workload: 'register', nemeses: ['none'], nodes: 1, timeLimitMs: 2000 };

function targetFile(members) {
  const file = join(scratchFolder(), 'target.ts');
  const text = `import { probeWithSrvr, timingOf } from 'zooquake';
    export default { subject: { name: 'mine' }, capabilities: [], timing: timingOf, probe: probeWithSrvr,
      launch: () => ({ files: {}, command: 'sh', args: ['-c', 'echo "bad licence"'] }), ${members} };`;
  writeFileSync(file, text);
  return file;
}

const testTarget = (file, ...args) =>
  zooquake(['test', '--target', file, '--json', '--store', scratchFolder(), ...args]);

describe('--target FILE', () => {
  it.skipIf(lacksCommands('cc'))(
    'runs our own server through the public interface alone, disk faults too',
    async () => {
      const args = ['--workload', 'register', '--nemesis', 'power-loss', '--time-limit', '3s', '--seed', '1'];
      const options = { env: { SERVER: CLI } };
      const { stdout } = await zooquake(
        ['test', '--target', EXAMPLE, '--json', '--store', scratchFolder(), ...args],
        options,
      );
      expect(jsonLines(stdout)).toMatchObject([
        { verdict: 'valid', tested: expect.stringMatching(/^my server, 3 nodes/) },
      ]);
    },
  );

  it("is unknown for a server that will not start, and quotes the server's log", async () => {
    const { exitCode, stdout } = await testTarget(targetFile(''), '--workload', 'register');
    const doubt = { cause: expect.stringContaining('never formed'), log: [expect.stringContaining('bad licence')] };
    expect([exitCode, jsonLines(stdout)]).toMatchObject([2, [{ doubts: [doubt] }]]);
  });

  it.each([
    ['probe: undefined', /default\.probe: expected a function/],
    ["capabilities: ['mutli']", /default\.capabilities\.0/],
    ["capabilities: ['reconfig']", /default\.reconfig: /],
    ["launch: () => ({ files: { '../x': '' }, command: 'true', args: [] })", /launch\(\)\.files: paths must stay/],
    ["launch: () => ({ files: {}, command: 'true', args: [], bindsAll: true })", /launch\(\): .*bindsAll/],
    ["launch() { throw new Error('no binary'); }", /launch\(\) failed: Error: no binary/],
  ])('names the mistake in %s', async (members, cause) => {
    const { exitCode, stderr } = await testTarget(targetFile(members), '--workload', 'register');
    expect([exitCode, stderr.split('\n').at(-2)]).toEqual([254, expect.stringMatching(cause)]);
  });
});

it('starts a node again whose port was taken just as it was launched', async () => {
  const ours = builtinTarget();
  let squatter;
  onTestFinished(() => void squatter?.close());
  const launch = (layout) => {
    squatter ??= net.createServer((socket) => socket.destroy()).listen(layout.listen.client);
    return ours.launch(layout);
  };
  const system = zookeeperWith(() => ({ ...ours, launch }));
  const { folder, result } = await run(plan(settle(SHORT)), { store: scratchFolder(), system });
  const states = (await readHistory(folder)).notes.filter(({ f }) => f === 'node').map(({ value }) => value.state);
  expect([result.verdict, ...states.slice(0, 3)]).toEqual(['valid', 'started', 'exited', 'started']);
});
