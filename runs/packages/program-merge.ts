// Watches the history files of a program's copies grow, since nothing in them says how their lines are ordered in time.

import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../../history/input-error.js';
import { UnfitCall } from '../../history/jepsen/call.js';
import { HistoryFile } from '../../history/jepsen/history-file.js';
import type { Recording } from '../../history/merge.js';
import { mergedLines, seemsBuffered } from '../../history/merge.js';
import type { Doubt } from '../../history/result.js';
import { RUN_FILES } from '../../history/run-files.js';

const LOOK_EVERY_MS = 2;
const MOST_SWEEPS = 5;
const NEWLINE = 10;

interface FollowedFile {
  /** From the run's folder. */
  name: string;
  firstLook: number;
  /** Its size at each look that found it changed. */
  growth: { look: number; size: number }[];
  /** Its writer did not end in good order, so its last line may be half written. */
  mayBeCutShort?: boolean;
}

export class CopyHistories {
  private readonly files: FollowedFile[] = [];
  private readonly timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();
  private looks = 0;

  constructor(private readonly folder: string) {}

  /** Call it before the file's writer starts. */
  follow(name: string): FollowedFile {
    const file = { name, firstLook: this.looks + 1, growth: [] };
    this.files.push(file);
    return file;
  }

  close(): void {
    clearInterval(this.timer);
  }

  /** Once all writers have ended, writes the one history of the program. Gives the reason if there can be none. */
  merge(): Doubt | undefined {
    this.look();
    try {
      const recordings = this.files.filter(({ growth }) => growth.length > 0).map((file) => this.read(file));
      if (seemsBuffered(recordings)) {
        return {
          cause: "Your program's copies seem to write their histories in blocks, so these cannot be merged.",
          nextStep: 'Flush the file after each line.',
        };
      }
      const merged = join(this.folder, RUN_FILES.programHistory);
      mkdirSync(dirname(merged), { recursive: true });
      if (recordings.length > 0) writeFileSync(merged, mergedLines(recordings).join(''));
      return undefined;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { cause: `Your program's history cannot be judged: ${error.message}`, nextStep: error.nextStep };
    }
  }

  private sizes(): number[] {
    return this.files.map(({ name }) => statSync(join(this.folder, name), { throwIfNoEntry: false })?.size ?? 0);
  }

  /**
   * Sizes count only if two sweeps find the same: all files then had them at one instant, between the sweeps. Call it
   * too as a request of a copy passes, so that a flushed invocation is seen before its outcome, however fast that is.
   */
  look(): void {
    let known = this.files.map(({ growth }) => growth.at(-1)?.size ?? 0);
    for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
      const sizes = this.sizes();
      if (sizes.some((size, at) => size !== known[at])) {
        known = sizes;
        continue;
      }
      this.looks++;
      for (const [at, { growth }] of this.files.entries()) {
        const size = sizes[at] as number;
        if (size !== (growth.at(-1)?.size ?? 0)) growth.push({ look: this.looks, size });
      }
      return;
    }
  }

  private read({ name, firstLook, growth, mayBeCutShort }: FollowedFile): Recording {
    if (growth.some(({ size }, at) => size < (growth[at - 1]?.size ?? 0))) {
      throw new InputError(`${name} became shorter while it was written.`, 'Open it once, and only add to it.');
    }
    const all = readFileSync(join(this.folder, name));
    const bytes = mayBeCutShort ? all.subarray(0, all.lastIndexOf(NEWLINE) + 1) : all;
    // Any part of a line will do: all of an invocation is written before its request, and an outcome after the reply.
    const lookOfLine: number[] = [];
    for (let start = 0, at = 0; start < bytes.length; start = bytes.indexOf(NEWLINE, start) + 1 || bytes.length) {
      while (at < growth.length - 1 && (growth[at]?.size as number) <= start) at++;
      lookOfLine.push(growth[at]?.look as number);
    }
    const file = new HistoryFile(name, once(new TextDecoder().decode(bytes)));
    try {
      const calls = bytes.length > 0 ? [...file.calls()] : [];
      if (file.firstLoneCompletion) {
        const reason = 'this call was never invoked, so it has no place in time among those of the other copies.';
        throw new UnfitCall(file.firstLoneCompletion.position, reason, 'Write an invoke before each request.');
      }
      const places = file.lines.map((line) => ({ line, look: lookOfLine[line - 1] ?? this.looks }));
      return { name: name.replace(/^.*\/|\.history$/g, ''), firstLook, calls, places };
    } catch (error) {
      throw error instanceof UnfitCall ? file.locate(error) : error;
    }
  }
}

function* once(text: string): Generator<string> {
  yield text;
}
