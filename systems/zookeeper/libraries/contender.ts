// Drives one process of our program. It reads lines of `ID VERB PATH [ARGUMENT]`, performs those of one path in order,
// and prints `zooquake-answer` and a JSON object for each.

import type { Recorder } from '../../../harness/recorder.js';
import type { Id } from '../../../history/ids.js';
import type { Claim, ContenderStatus, LockKind } from '../history/library-notes.js';

type Answer = { id: number; ok: boolean } & Pick<ContenderStatus, 'session' | 'holds' | 'cache' | 'phantomExpiries'> & {
    token: Id;
    version: number;
  };

const ANSWER = /zooquake-answer (\{.*\})$/;

/** One life of a contender. Its commands give false, or nothing, if they fail or the process ends. */
export class Contender {
  isAlive = true;
  /** Its latest answer to `status`. */
  status?: ContenderStatus;
  hasCache = false;
  /** The locks that it has acquired and not released. */
  readonly acquired = new Set<Claim>();
  private readonly wants = new Set<Claim>();
  private readonly waiting = new Map<number, (answer: Answer | undefined) => void>();
  private commands = 0;
  private isLettingGo = false;

  constructor(
    readonly copy: number,
    private readonly send: (line: string) => void,
    private readonly recorder: Recorder,
    /** How often each command has worked, by its verb and path. All contenders share it. */
    private readonly successes: Record<string, number>,
  ) {}

  hear(line: string): void {
    const text = ANSWER.exec(line)?.[1];
    const answer: Answer | undefined = text && JSON.parse(text);
    if (!answer) return;
    this.waiting.get(answer.id)?.(answer.ok ? answer : undefined);
    this.waiting.delete(answer.id);
  }

  ended(): void {
    this.isAlive = false;
    for (const resolve of this.waiting.values()) resolve(undefined);
  }

  holds(path: string): boolean {
    return this.status?.holds.some((claim) => claim.path === path) ?? false;
  }

  async elect(path: string): Promise<void> {
    this.wants.add({ path, kind: 'leader' });
    await this.perform('elect', path);
  }

  async cache(path: string): Promise<void> {
    this.hasCache = true;
    await this.perform('cache', path);
  }

  /** Gives the claim to pass to `release`, if it got the lock. */
  async acquire(path: string, kind: LockKind): Promise<Claim | undefined> {
    const claim = { path, kind };
    if (!(await this.wanting(claim, 'acquire'))) return undefined;
    const isWriter = [...this.acquired].some((held) => held.path === path && held.kind === 'write');
    if (isWriter && kind === 'read') this.recorder.note('downgrade', { copy: this.copy, path });
    this.acquired.add(claim);
    if (this.isLettingGo) await this.release(claim);
    return claim;
  }

  async release(claim: Claim): Promise<void> {
    if (this.acquired.delete(claim)) await this.wanting(claim, 'release');
  }

  /** Writes to the znode `guarded`, fenced by the election or mutex at `path`. */
  async write(path: string, guarded: string): Promise<void> {
    const answer = await this.perform('write', path, guarded);
    if (answer)
      this.recorder.note('fenced-write', { copy: this.copy, path, token: answer.token, version: answer.version });
  }

  /** Releases what it has, and from now on each lock as soon as it gets it. */
  letGo(): void {
    this.isLettingGo = true;
    for (const claim of this.acquired) void this.release(claim);
  }

  async resign(): Promise<void> {
    for (const claim of [...this.wants].filter(({ kind }) => kind === 'leader')) {
      await this.ask('resign', claim.path);
      this.wants.delete(claim);
    }
  }

  /** Asks what it believes, and notes that. */
  async noteStatus(): Promise<void> {
    const askedAt = this.recorder.now();
    const answer = await this.ask('status', '-');
    if (!answer) return;
    const { session, holds, cache, phantomExpiries } = answer;
    const wants = [...this.wants];
    this.status = {
      copy: this.copy,
      askedAt,
      session,
      holds,
      wants,
      cache,
      phantomExpiries: phantomExpiries || undefined,
    };
    this.recorder.note('contender', this.status);
  }

  private async wanting(claim: Claim, verb: 'acquire' | 'release'): Promise<Answer | undefined> {
    this.wants.add(claim);
    const answer = await this.perform(verb, claim.path, claim.kind);
    this.wants.delete(claim);
    return answer;
  }

  private async perform(verb: string, path: string, argument?: string): Promise<Answer | undefined> {
    const name = `${verb} ${path}`;
    const answer = await this.ask(verb, path, argument);
    if (this.isAlive) this.successes[name] = (this.successes[name] ?? 0) + (answer ? 1 : 0);
    return answer;
  }

  private async ask(verb: string, path: string, argument = ''): Promise<Answer | undefined> {
    if (!this.isAlive) return undefined;
    const id = ++this.commands;
    const answer = new Promise<Answer | undefined>((resolve) => this.waiting.set(id, resolve));
    this.send(`${id} ${verb} ${path} ${argument}\n`);
    return answer;
  }
}
