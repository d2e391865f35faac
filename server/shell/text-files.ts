import { readFileSync, statSync } from 'node:fs';
import { parseLines } from 'dot-properties';
import { ServerError } from '../core/host.js';

/** The keys and values of a zoo.cfg. */
export type Settings = Map<string, string>;

const MAX_FILE_BYTES = 2 ** 20;
const PATH_KEYS = ['dataDir', 'dataLogDir', 'dynamicConfigFile'];
/** A properties file has no quotes, variables or trailing comments: data would go to a folder with them in its name. */
const SHELL_HABITS = /^(["'“‘~]|\$[{\w])|\$\{|\s[#;]/;

export function readText(path: string): string {
  let text: string | undefined;
  try {
    if (statSync(path).size <= MAX_FILE_BYTES) text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new ServerError(
      `Cannot read ${path}: ${(error as NodeJS.ErrnoException).code}.`,
      'Check that the file is there.',
    );
  }
  if (text === undefined) throw new ServerError(`${path} is larger than 1 MB.`, 'Check that it is the right file.');
  if (text.includes('\0')) throw new ServerError(`${path} is not UTF-8 text; it may be UTF-16.`, 'Save it as UTF-8.');
  return text;
}

export function parseSettings(text: string): Settings {
  const pairs = parseLines(text).filter((line) => Array.isArray(line));
  return new Map(pairs.map(([key = '', value = '']) => [key.trim(), value.trim()]));
}

function readProperties(path: string): Settings {
  const text = readText(path);
  const pairs = parseLines(text).filter((line) => Array.isArray(line));
  const settings: Settings = new Map(pairs.map(([key = '', value = '']) => [key.trim(), value.trim()]));
  for (const key of PATH_KEYS) {
    const written = [...text.matchAll(new RegExp(String.raw`^[ \t]*${key}[ \t=:]+(.*)`, 'gm'))].at(-1)?.[1] ?? '';
    if (SHELL_HABITS.test(written.trim())) {
      throw new ServerError(
        `${key} in ${path} is ${written.trim()}, where quotes, ~, $ and a comment would be part of the name.`,
        'Write the path plainly, with a backslash before such a character if it is meant. A comment needs a line of its own.',
      );
    }
  }
  // Bytes that are not UTF-8 do no harm in a comment, but in a value they would name the wrong folder.
  for (const [key, value] of settings) {
    if (value.includes('\ufffd'))
      throw new ServerError(`${key} in ${path} is not UTF-8 text.`, 'Save the file as UTF-8.');
  }
  return settings;
}

export function readSettings(path: string): Settings {
  const settings = readProperties(path);
  const dynamicFile = settings.get('dynamicConfigFile');
  settings.delete('dynamicConfigFile');
  return dynamicFile ? new Map([...settings, ...readProperties(dynamicFile)]) : settings;
}
