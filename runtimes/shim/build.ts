import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { InputError } from '../../history/input-error.js';
import { cached, sha256Of } from '../cache.js';

export const SHIM_LIBRARY = 'libzooquake-shim.so';
export const NEEDS_SHIM = 'Clock and disk faults, changes of membership and some old releases need the shim';

/** The package ships the C files where they are written, not in dist/. */
export const SHIM_SOURCES = fileURLToPath(new URL('.', import.meta.url)).replace(/dist\/(runtimes\/shim\/)$/, '$1');

const FLAGS = [
  ...['-std=gnu11', '-O2', '-shared', '-fPIC', '-fvisibility=hidden', '-fno-delete-null-pointer-checks'],
  // With no C library to link against, no symbol is tied to this machine's version of it.
  ...['-nostdlib', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-Wl,-z,lazy'],
];

const sourceNames = (): string[] => readdirSync(SHIM_SOURCES).filter((name) => /\.[ch]$/.test(name));

/** `arch` is Node's name for it. `sources` is the folder of the C files, as the compiler sees it. */
export function compilerArgs(arch: string, sources: string, output: string): string[] {
  // Otherwise GCC's atomics call `__getauxval`, which musl lacks.
  const ofArch = arch === 'arm64' ? ['-mno-outline-atomics'] : [];
  const files = sourceNames().filter((name) => name.endsWith('.c'));
  return [...FLAGS, ...ofArch, '-o', output, ...files.map((name) => join(sources, name)), '-lgcc'];
}

async function compile(folder: string): Promise<void> {
  const compiler = process.env.CC || 'cc';
  const result = await execa(compiler, compilerArgs(process.arch, SHIM_SOURCES, join(folder, SHIM_LIBRARY)), {
    reject: false,
  });
  if (!result.failed) return;
  const complaint = /.*error.*/.exec(result.stderr ?? '')?.[0] ?? `exit code ${result.exitCode}`;
  throw new InputError(
    `${NEEDS_SHIM}, and \`${compiler}\` ${result.code === 'ENOENT' ? 'was not found' : `cannot build it: ${complaint}`}.`,
    'Install a C compiler and the C library headers (`apt install gcc libc6-dev`), or set CC.',
  );
}

/** Gives the folder that holds the shim for an architecture. `build` is called unless it is cached. */
export async function cachedShim(arch: string, build: (folder: string) => Promise<void>): Promise<string> {
  const sources = sourceNames().map((name) => readFileSync(join(SHIM_SOURCES, name), 'utf8'));
  const digest = sha256Of([...compilerArgs(arch, '', ''), ...sources].join('\0'));
  return (await cached({ shelf: 'shim', name: `${arch}-${digest.slice(0, 16)}`, title: 'the shim' }, build)).folder;
}

/** Gives the folder that holds the shim for this machine's own processes. */
export async function buildShim(): Promise<string> {
  if (process.platform !== 'linux') {
    throw new InputError(
      `${NEEDS_SHIM}, which runs only on Linux.`,
      'Give --runtime container, or run zooquake on Linux.',
    );
  }
  return cachedShim(process.arch, compile);
}
