// A user's project outside the checkout, and the two ways in which zooquake gets into it.
import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa, execaSync } from 'execa';

export const CHECKOUT = join(import.meta.dirname, '../..');

/** An environment in which `node` is this one, and which owes nothing to the npm and the vitest that run us. */
export function withNode(command) {
  const node = realpathSync(execaSync('sh', ['-c', 'command -v "$0"', command]).stdout);
  const own = /^(VITEST|NODE_ENV$|npm_(package|lifecycle|command|execpath|node_execpath|config_local_prefix))/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)));
  const path = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return { extendEnv: false, env: { ...env, PATH: [dirname(node), ...path].join(delimiter) } };
}

export async function commitAll(cwd) {
  await execa('git', ['init', '-q'], { cwd });
  await execa('git', ['add', '--all'], { cwd });
  await execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'All'], { cwd });
}

/** A git repository of the sources as they are now, committed or not. */
export async function copySources(folder) {
  const { stdout } = await execa('git', ['ls-files', '-coz', '--exclude-standard'], { cwd: CHECKOUT });
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(CHECKOUT, file)))) {
    cpSync(join(CHECKOUT, file), join(folder, file));
  }
  await commitAll(folder);
  return folder;
}

/** `npm pack` builds afresh, so it must not run in the checkout, whose build other tests are using. */
export async function pack(sources, options) {
  const { stdout } = await execa('npm', ['pack', '--silent'], { ...options, cwd: sources });
  return join(sources, stdout.split('\n').at(-1));
}

export async function install(cwd, source, options) {
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{ "name": "mine", "private": true, "type": "module" }');
  await execa('npm', ['install', '--save-dev', '--no-audit', '--no-fund', '--prefer-offline', source], {
    ...options,
    cwd,
  });
  return cwd;
}
