import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../history/input-error.js';

/**
 * Gives the default export of a user's TypeScript or JavaScript file. It needs no build step, and may import
 * `zooquake` from a folder in which that is not installed.
 */
export async function loadUserModule(file: string): Promise<unknown> {
  const path = resolve(file);
  if (!existsSync(path)) throw new InputError(`There is no file ${file}.`, 'Check the path.');
  const { createJiti } = await import('jiti');
  // The very module that is running, and not a copy: its error classes must be ours.
  const virtualModules = { zooquake: await import(fileURLToPath(new URL('../index.js', import.meta.url))) };
  try {
    return await createJiti(path, { virtualModules, fsCache: false }).import(path, { default: true });
  } catch (error) {
    const message = error instanceof Error ? error.message : `${error}`;
    throw new InputError(`Cannot load ${file}: ${message.replace(/\s*\n\s*/g, ' ')}`, 'Mend the file.');
  }
}
