import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { jsonLines, scratchFolder } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';
import { CHECKOUT, commitAll, copySources, install, pack, withNode } from './projects.js';
import { runJob } from './workflow-runner.js';

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const FIXTURES = join(CHECKOUT, 'tests/campaign/fixtures');
const root = mkdtempSync(join(tmpdir(), 'zooquake-test-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** The scenario is a TypeScript file of the user's, and needs the shim, which is built from the package's C files. */
async function expectToWork(cwd, node) {
  const scratch = scratchFolder();
  const { env, extendEnv } = withNode(node);
  const options = { cwd, extendEnv, env: { ...env, XDG_CACHE_HOME: join(scratch, 'cache') }, reject: false };
  const zooquake = async (...args) => {
    const { stdout, stderr } = await execa('node_modules/.bin/zooquake', [...args, '--json'], options);
    return stdout ? jsonLines(stdout) : stderr;
  };
  const store = join(scratch, 'store');
  const test = ['--runtime', 'simulation', '--workload', 'register', '--nemesis', 'none', '--time-limit', '1s'];
  expect(await zooquake('test', ...test, '--store', store)).toMatchObject([{ verdict: 'valid' }]);

  cpSync(join(FIXTURES, 'power-cut.ts'), join(cwd, 'power-cut.ts'));
  const runs = await zooquake('reproduce', './power-cut.ts', '--builtin', '--store', store);
  expect(runs).toMatchObject([{ verdict: 'invalid' }]);
  expect(readFileSync(runs[0].report, 'utf8')).toContain('lost-write');

  expect(await zooquake('report', store, '--out', join(scratch, 'site'))).toContainEqual(
    expect.objectContaining({ verdict: 'invalid' }),
  );
  expect(readdirSync(join(scratch, 'site/reports'))).toHaveLength(2);
}

describe.skipIf(lacksCommands('git', 'cc'))('installed from `npm pack`', () => {
  let project;
  beforeAll(async () => {
    const tarball = await pack(await copySources(join(root, 'packed')), withNode(process.execPath));
    project = await install(join(root, 'from-tarball'), tarball, withNode(process.execPath));
  });

  it('runs a test, a scenario and a report', () => expectToWork(project, process.execPath));

  it.skipIf(lacksCommands('node24'))('does so on Node 24', () => expectToWork(project, 'node24'));

  it.skipIf(lacksCommands('java', 'mvn', 'etcd'))('has types that fit its examples, which pass', async () => {
    const options = { ...withNode(process.execPath), cwd: project };
    cpSync(join(project, 'node_modules/zooquake/examples'), join(project, 'examples'), { recursive: true });
    for (const name of ['vitest', '@types/node']) {
      rmSync(join(project, 'node_modules', name), { recursive: true, force: true });
      mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
      symlinkSync(join(CHECKOUT, 'node_modules', name), join(project, 'node_modules', name));
    }
    const mistake = "import { runTest } from 'zooquake';\n// @ts-expect-error\nrunTest({ runtime: 'vm' });\n";
    writeFileSync(join(project, 'examples/mistake.ts'), mistake);
    const compilerOptions = { strict: true, module: 'nodenext', noEmit: true, skipLibCheck: true, types: [] };
    writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['examples'] }));
    await execa(join(CHECKOUT, 'node_modules/.bin/tsc'), options);

    const vitest = ['run', '--no-file-parallelism', '--no-color', '--dir', 'examples'];
    const { stdout } = await execa(join(CHECKOUT, 'node_modules/.bin/vitest'), vitest, options);
    expect(stdout).toMatch(/Tests +6 passed \(6\)/);
  });

  it('runs the nightly workflow with two shards, and keeps that night through one that lacks a shard', async () => {
    const scratch = scratchFolder();
    const origin = join(scratch, 'origin.git');
    cpSync(join(FIXTURES, 'small.yaml'), join(project, 'campaigns/nightly.yaml'));
    cpSync(join(FIXTURES, 'power-cut.ts'), join(project, 'campaigns/power-cut.ts'));
    writeFileSync(join(project, '.gitignore'), 'node_modules\nstore\n*.html\n');
    await commitAll(project);
    await execa('git', ['init', '-q', '--bare', origin]);
    await execa('git', ['remote', 'add', 'origin', `file://${origin}`], { cwd: project });

    const workflow = join(CHECKOUT, '.github/workflows/nightly.yml');
    const machine = { cwd: project, env: withNode(process.execPath).env, scratch };
    const { outputs } = await runJob(workflow, 'plan', machine);
    expect(outputs).toEqual({ night: expect.stringMatching(/^\d{4}-\d\d-\d\d$/), shards: '[1,2]' });
    const runNight = async (night, shards) => {
      const artifacts = join(scratch, night);
      for (const shard of shards) {
        const expressions = { 'needs.plan.outputs.night': night, 'matrix.shard': shard, 'strategy.job-total': 2 };
        await runJob(workflow, 'shard', { ...machine, artifacts, expressions });
      }
      return (await runJob(workflow, 'publish', { ...machine, artifacts })).summary;
    };
    expect(await runNight('2026-03-01', [1, 2])).toMatch(/All as expected.*2 runs: 1 failed as expected, 1 passed/s);
    expect(await runNight('2026-03-02', [1])).toMatch(/Incomplete.*Shard 2 of 2 is missing/s);

    const git = async (...args) => (await execa('git', args, { cwd: origin })).stdout.split('\n');
    const kept = await git('ls-tree', '-r', '--name-only', 'zooquake-site');
    expect(kept.filter((file) => file.startsWith('nights/'))).toEqual([
      'nights/2026-03-01_small.html',
      'nights/2026-03-02_small.html',
    ]);
    expect(kept.filter((file) => file.startsWith('reports/'))).toHaveLength(3);
    expect(await git('rev-list', '--count', 'zooquake-site')).toEqual(['1']);
  });
});

describe.skipIf(lacksCommands('git', 'cc', 'node24'))('installed from a git URL, which builds it on Node 24', () => {
  let project;
  beforeAll(async () => {
    const url = `git+file://${await copySources(join(root, 'repository'))}`;
    project = await install(join(root, 'from-git'), url, withNode('node24'));
  });

  it('runs a test, a scenario and a report', () => expectToWork(project, 'node24'));
});
