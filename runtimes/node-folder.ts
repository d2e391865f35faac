import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import type { Clock } from '../harness/env.js';
import type { Launch } from '../harness/target.js';
import type { NodeId } from '../history/ids.js';

export const TAIL_LINES = 400;
const LONGEST_LINE = 1 << 16;

export function nodeFolder(nodesFolder: string, node: NodeId): string {
  return resolve(nodesFolder, `n${node}`);
}

export function logFileOf(folder: string): string {
  return join(folder, 'server.log');
}

export function writeLaunchFiles(folder: string, { files }: Pick<Launch, 'files'>): void {
  mkdirSync(join(folder, 'data'), { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

export interface NodeLog {
  /** Resolves when the output has closed and all of it is in the file. */
  complete: Promise<void>;
  tail(): string[];
  follow(listener: (line: string) => void): void;
}

/** Each line gets the run's time, which no clock fault bends. */
export function stampLines(lines: string[], clock: Clock): string[] {
  const stamp = `[${(clock.now() / 1000).toFixed(3)}] `;
  return lines.map((line) => stamp + line);
}

/** Appends a process's output to a file. */
export function recordLog(file: string, output: Readable, clock: Clock): NodeLog {
  let tail: string[] = [];
  let unfinished = '';
  let listener: ((line: string) => void) | undefined;
  const record = (lines: string[]): void => {
    const stamped = stampLines(lines, clock);
    tail = tail.concat(stamped).slice(-TAIL_LINES);
    if (listener) stamped.forEach(listener);
    try {
      appendFileSync(file, stamped.map((line) => `${line}\n`).join(''));
    } catch {
      // The history shares this disk, and its writer ends the run with the cause.
    }
  };
  output.setEncoding('utf8').on('data', (text: string) => {
    const lines = (unfinished + text).split('\n');
    unfinished = (lines.at(-1) as string).length > LONGEST_LINE ? '' : (lines.pop() as string);
    record(lines);
  });
  const complete = new Promise<void>((done) => {
    // An error is followed by a close.
    output.on('error', () => {});
    output.on('close', () => {
      if (unfinished !== '') record([unfinished]);
      done();
    });
  });
  const follow: NodeLog['follow'] = (given) => {
    listener = given;
    tail.forEach(given);
  };
  return { complete, tail: () => tail, follow };
}
