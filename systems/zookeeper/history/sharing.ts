import type { Event } from '../../../history/event.js';
import type { Id } from '../../../history/ids.js';
import { isSameEntry, isSameStat } from './equality.js';
import type { ReplicaEntry } from './notes.js';
import type { MultiStep, RequestEvent, Stat } from './requests.js';

/** What the history last said of a path. */
interface Known {
  path: string;
  data: string | undefined;
  stat: Stat | undefined;
  entry: ReplicaEntry | undefined;
}

/** The fields that arguments, answers, steps and their results have in common. */
interface Mention {
  path?: string;
  created?: string;
  data?: string;
  stat?: Stat;
  mode?: string;
}

const NOTHING = {};

/**
 * Parsing makes a new copy of every path, id and Stat, and a history repeats them without end. This puts the copy that
 * is already held in the place of each equal one, which halves a history's memory. No content changes.
 */
export class Sharing {
  private readonly words = new Map<string, string>();
  private readonly paths = new Map<string, Known>();
  private readonly sessions: (Id | undefined)[] = [];
  private zxid: Id | undefined;
  private checkOfRoot: { steps: MultiStep[] } | undefined;
  private entries: ReplicaEntry[] = [];

  share(event: Event): Event {
    if (event.kind === 'request') {
      if (event.type !== 'invoke') this.shareRequest(event);
    } else if (event.kind === 'note') {
      if (event.f === 'disconnect') event.value.session = this.session(event.value.process, event.value.session);
      else if (event.f === 'replica') event.value.entries = this.shareEntries(event.value.entries);
      else if (event.f === 'watch') {
        const { value } = event;
        value.session = this.session(value.process, value.session);
        value.event = this.word(value.event);
        value.path = this.known(value.path).path;
      }
    }
    return event;
  }

  private shareRequest(event: Exclude<RequestEvent, { type: 'invoke' }>): void {
    if (event.zxid === this.zxid) event.zxid = this.zxid;
    const { zxid } = event;
    this.zxid = zxid;
    // Parsing shares the shorter names by itself.
    if (event.f === 'getChildren') event.f = 'getChildren';
    event.session &&= this.session(event.process, event.session);
    if (event.type !== 'ok') event.error = this.word(event.error);
    if (event.f === 'multi' && event.type === 'ok' && isCheckOfRoot(event.value)) {
      this.checkOfRoot ??= event.value;
      event.value = this.checkOfRoot as typeof event.value;
    } else if (event.f === 'connect') {
      const { value } = event;
      value.client = this.word(value.client);
      if (value.resume && value.resume === event.session) value.resume = event.session;
      if ('session' in value && value.session === event.session) value.session = event.session;
    } else if (event.f === 'multi') {
      const { steps, results } = event.value as { steps: MultiStep[]; results?: Mention[] };
      for (let index = 0; index < steps.length; index++) {
        const step = steps[index] as MultiStep;
        const result = results?.[index];
        this.mention(step, result ?? NOTHING, zxid);
        if (results && !result?.stat && result?.created === undefined) results[index] = NOTHING;
      }
    } else if (event.f === 'multiRead' && event.type === 'ok') {
      const { paths, results } = event.value;
      for (const [index, path] of paths.entries()) {
        const known = this.known(path);
        paths[index] = known.path;
        this.shareState(known, (results[index] ?? NOTHING) as Mention, zxid);
      }
    } else if ('path' in event.value) {
      this.mention(event.value, event.value, zxid);
      if (event.f === 'getChildren' && event.type === 'ok') {
        const { children } = event.value;
        for (let index = 0; index < children.length; index++) children[index] = this.word(children[index] as string);
      }
    }
  }

  private mention(request: Mention, result: Mention, zxid: Id | undefined): void {
    let known = this.known(request.path as string);
    request.path = known.path;
    if (request.mode !== undefined) request.mode = this.word(request.mode);
    if (result.created !== undefined) {
      if (result.created !== known.path) known = this.known(result.created);
      result.created = known.path;
    }
    this.shareState(known, result, zxid);
    if (request !== result) this.shareState(known, request, zxid);
  }

  private shareState(known: Known, mention: Mention, zxid: Id | undefined): void {
    const { data, stat } = mention;
    if (data !== undefined) {
      if (data === known.data) mention.data = known.data;
      else known.data = data;
    }
    if (stat === undefined) return;
    const last = known.stat;
    if (last && isSameStat(stat, last)) {
      mention.stat = last;
      return;
    }
    if (last && stat.czxid === last.czxid) stat.czxid = last.czxid;
    if (zxid && stat.mzxid === zxid) stat.mzxid = zxid;
    else if (stat.mzxid === stat.czxid) stat.mzxid = stat.czxid;
    if (stat.pzxid === stat.czxid) stat.pzxid = stat.czxid;
    known.stat = stat;
  }

  private shareEntries(entries: ReplicaEntry[]): ReplicaEntry[] {
    let isSame = entries.length === this.entries.length;
    for (let index = 0; index < entries.length; index++) {
      const entry = entries[index] as ReplicaEntry;
      const known = this.known(entry.path);
      if (!known.entry || !isSameEntry(entry, known.entry)) {
        entry.path = known.path;
        this.shareState(known, entry, undefined);
        known.entry = entry;
      }
      entries[index] = known.entry;
      isSame &&= known.entry === this.entries[index];
    }
    if (!isSame) this.entries = entries;
    return this.entries;
  }

  private known(path: string): Known {
    let known = this.paths.get(path);
    if (!known) {
      known = { path, data: undefined, stat: undefined, entry: undefined };
      this.paths.set(path, known);
    }
    return known;
  }

  private session(process: number, session: Id): Id {
    if (this.sessions[process] !== session) this.sessions[process] = this.word(session);
    return this.sessions[process] as Id;
  }

  private word<Word extends string>(word: Word): Word {
    const held = this.words.get(word) as Word | undefined;
    if (held === undefined) this.words.set(word, word);
    return held ?? word;
  }
}

/** The multi that clients send to pass a barrier, with its answer. All of these are alike. */
function isCheckOfRoot({ steps: [step, other], results }: { steps: MultiStep[]; results: Mention[] }): boolean {
  const isEmpty = results.length === 1 && !results[0]?.stat && !results[0]?.created;
  return isEmpty && !other && step?.f === 'check' && step.path === '/' && step.version === -1;
}
