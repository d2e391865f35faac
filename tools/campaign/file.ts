import { readFileSync, statSync } from 'node:fs';
import { dirname, parse, resolve } from 'node:path';
import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument } from 'yaml';
import { InputError } from '../../history/input-error.js';
import { type CampaignContent, campaignSchema } from './schema.js';

const LARGEST_FILE = 1e6;
const SEE_DOCS = 'See docs/campaigns.md.';

/** Keys and list positions, from the top of the file. */
export type Place = readonly PropertyKey[];

function readText(path: string): string {
  try {
    if (statSync(path).size > LARGEST_FILE) throw new Error('it is larger than 1 MB');
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const nextStep = 'Give a campaign: a YAML file, saved as UTF-8.';
    throw new InputError(`Cannot read ${path}: ${(error as Error).message}`, nextStep);
  }
}

/** A campaign's file, which knows on which line each of its values stands. */
export class CampaignFile {
  readonly name: string;
  readonly content: CampaignContent;
  private readonly text: string;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(readonly path: string) {
    const options = { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter: this.lines } as const;
    this.text = readText(path);
    this.document = parseDocument(this.text, options);
    const [flaw] = [...this.document.errors, ...this.document.warnings];
    if (flaw) throw this.mistakeAt(flaw.pos[0], flaw.message, 'Mend the YAML.');
    const parsed = campaignSchema.safeParse(this.plainContent(), { reportInput: true });
    if (!parsed.success) {
      const mistakes = parsed.error.issues.map((issue) => {
        const strayKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
        const key = String(issue.path.findLast((step) => typeof step === 'string') ?? 'the file');
        const nextStep = issue.code === 'custom' && issue.params?.nextStep;
        const isAbsent = !nextStep && issue.input === undefined;
        const cause = nextStep ? issue.message : `${key} ${isAbsent ? 'is missing' : issue.message}`;
        return { offset: this.offsetOf([...issue.path, ...strayKey]), isAbsent, cause, nextStep: nextStep || SEE_DOCS };
      });
      // A key is often missing because it is mistyped, and the mistyped one is the better clue.
      mistakes.sort((a, b) => Number(a.isAbsent) - Number(b.isAbsent) || a.offset - b.offset);
      const { offset, cause, nextStep } = mistakes[0] as (typeof mistakes)[number];
      throw this.mistakeAt(offset, cause, nextStep);
    }
    this.content = parsed.data;
    this.name = (parsed.data.name ?? parse(path).name).normalize();
  }

  /** A path in the file starts from the file's folder. */
  resolve(path: string): string {
    return resolve(dirname(this.path), path);
  }

  mistake(place: Place, cause: string, nextStep = SEE_DOCS): InputError {
    return this.mistakeAt(this.offsetOf(place), cause, nextStep);
  }

  /** Runs `work`, and lays any InputError of its at the line of `place`. */
  async within<Value>(place: Place, work: () => Value | Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (error) {
      throw error instanceof InputError ? this.mistake(place, error.message, error.nextStep) : error;
    }
  }

  private plainContent(): unknown {
    try {
      return this.document.toJS();
    } catch (error) {
      throw new InputError(`${this.path}: ${(error as Error).message}`, 'Mend the YAML.');
    }
  }

  private mistakeAt(offset: number, cause: string, nextStep: string): InputError {
    const line = Math.max(1, this.lines.linePos(offset).line);
    // Text that was pasted from a web page has these, and they look like any space.
    const hint = this.text.split('\n')[line - 1]?.includes('\xa0') && 'The line has a no-break space: type it again.';
    return new InputError(`${this.path}, line ${line}: ${cause}`, hint || nextStep);
  }

  /** Of the nearest thing on the way to `place` that is written in the file. */
  private offsetOf(place: Place): number {
    let node: unknown = this.document.contents;
    let offset = this.document.contents?.range?.[0] ?? 0;
    for (const step of place) {
      if (isAlias(node)) node = node.resolve(this.document);
      // One item stands for a list of one.
      if (typeof step === 'number' && !isSeq(node)) continue;
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[step as number] : pair?.value;
      offset = ((pair?.key ?? node) as Node | undefined)?.range?.[0] ?? offset;
    }
    return offset;
  }
}
