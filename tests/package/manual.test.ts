import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commands } from '../../cli/commands/index.js';
import { runTest } from '../../runs/run.js';
import { CLI, scratchFolder } from '../support/cli.js';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(page, 'utf8');
const proseOf = (page) => textOf(page).replace(/```.*?```/gs, '');
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every link of %s leads somewhere', (page) => {
  const broken = [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('every page can be reached from the README', () => {
  expect(PAGES.filter((page) => page.startsWith('docs/') && !textOf('README.md').includes(`(${page}`))).toEqual([]);
});

test('the tables are those that the code gives', async () => {
  expect(await execa(process.execPath, ['scripts/doc-tables.js', '--check'], { reject: false })).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
});

test('every command in the manual has only options that exist', () => {
  const program = new Command();
  for (const register of commands) register(program);
  const used = PAGES.flatMap((page) => [...textOf(page).matchAll(/^(?:npx )?zooquake (\w+)(.*)/gm)]);
  expect(used.length).toBeGreaterThan(30);
  for (const [line, name, rest] of used) {
    const known = program.commands.find((command) => command.name() === name)?.options.map(({ long }) => long);
    expect(known, line).toEqual(expect.arrayContaining(rest.replace(/'.*'/, '').match(/(?<= )--[\w-]+/g) ?? []));
  }
});

const QUICK = PAGES.flatMap((page) =>
  [...textOf(page).matchAll(/<!-- runs with exit code (\d) -->\s+```sh\n(.*?)```/gs)].map(([, exitCode, script]) => ({
    page,
    exitCode: Number(exitCode),
    script,
  })),
);

test.each(QUICK)('the quick example of $page runs as it stands', { timeout: 120_000 }, async ({ script, exitCode }) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'zooquake'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  const env = { PATH: `${cwd}:${process.env.PATH}`, TMPDIR: cwd };
  const run = await execa('sh', ['-c', script], { cwd, env, reject: false });
  expect(run.stderr).not.toMatch(/^error:/m);
  expect(run.stdout).not.toMatch(/^unknown|unknown:/m);
  expect(run.exitCode, run.stderr).toBe(exitCode);
});

test('the API refuses a target that is spelt as a flag, and does not test our own server in its place', async () => {
  await expect(runTest({ zookeeper: '3.9.7' })).rejects.toThrow(/no option "zookeeper"/);
});
