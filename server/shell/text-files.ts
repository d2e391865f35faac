import { readFileSync, statSync } from 'node:fs';
import { parseLines } from 'dot-properties';
import { ServerError } from '../core/host.js';

/** The keys and values of a zoo.cfg. */
export type Settings = Map<string, string>;

const MAX_FILE_BYTES = 2 ** 20;
const PATH_LINES = /^[ \t]*(dataDir|dataLogDir|dynamicConfigFile)[ \t=:]+(.*)/gm;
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

function refuseShellHabits(path: string, text: string): void {
  for (const [, key, written = ''] of text.matchAll(PATH_LINES)) {
    if (!SHELL_HABITS.test(written.trim())) continue;
    throw new ServerError(
      `${key} in ${path} holds quotes, ~, $ or a comment, which would be part of the name: ${written.trim()}`,
      'Write the path plainly, and a comment on a line of its own. If such a character is meant, put a backslash before it.',
    );
  }
}

function readProperties(path: string): Settings {
  const text = readText(path);
  refuseShellHabits(path, text);
  const settings = parseSettings(text);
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
