import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { InputError } from '../../history/input-error.js';
import { cached, sha256Of } from '../cache.js';

export const SHIM_LIBRARY = 'libzooquake-shim.so';
export const NEEDS_SHIM = 'Clock and disk faults, changes of membership and some old releases need the shim';

/** The package ships the C files where they are written, not in dist/. */
const SOURCES = fileURLToPath(new URL('.', import.meta.url)).replace(/dist\/(runtimes\/shim\/)$/, '$1');

const FLAGS = [
  ...['-std=gnu11', '-O2', '-shared', '-fPIC', '-fvisibility=hidden', '-fno-delete-null-pointer-checks'],
  // With no C library to link against, no symbol is tied to this machine's version of it.
  ...['-nostdlib', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-Wl,-z,lazy'],
];

async function compile(files: string[], folder: string): Promise<void> {
  const compiler = process.env.CC || 'cc';
  const args = [...FLAGS, '-o', join(folder, SHIM_LIBRARY), ...files.filter((file) => file.endsWith('.c')), '-lgcc'];
  const result = await execa(compiler, args, { reject: false });
  if (!result.failed) return;
  const complaint = /.*error.*/.exec(result.stderr ?? '')?.[0] ?? `exit code ${result.exitCode}`;
  throw new InputError(
    `${NEEDS_SHIM}, and \`${compiler}\` ${result.code === 'ENOENT' ? 'was not found' : `cannot build it: ${complaint}`}.`,
    'Install a C compiler and the C library headers (`apt install gcc libc6-dev`), or set CC.',
  );
}

/** Compiles the shim unless it is cached, and gives the folder that holds it. */
export async function buildShim(): Promise<string> {
  if (process.platform !== 'linux') {
    throw new InputError(
      `${NEEDS_SHIM}, which runs only on Linux.`,
      'Run zooquake on Linux or in a Linux virtual machine.',
    );
  }
  const files = readdirSync(SOURCES)
    .filter((name) => /\.[ch]$/.test(name))
    .map((name) => join(SOURCES, name));
  const digest = sha256Of([...FLAGS, ...files.map((file) => readFileSync(file, 'utf8'))].join('\0'));
  const slot = { shelf: 'shim', name: `${process.arch}-${digest.slice(0, 16)}`, title: 'the shim' };
  return (await cached(slot, (draft) => compile(files, draft))).folder;
}
