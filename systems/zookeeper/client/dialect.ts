import { hashText } from '../../../harness/random.js';
import { CREATE_MODES, ERRORS, errorName, WATCH_MODES, WATCHER_TYPES } from '../../../protocol/codes.js';
import { ProtocolError, type Reader } from '../../../protocol/jute.js';
import {
  encodeRequest,
  type OperationName,
  type Reply,
  type Request,
  readReply,
  type Step,
  type StepResult,
} from '../../../protocol/operations.js';
import type { Stat as WireStat } from '../../../protocol/records.js';
import { formatId, parseId } from '../history/ids.js';
import {
  type Answer,
  type Arguments,
  type CreateArguments,
  LONGEST_RECORDED_DATA,
  type MultiStep,
  OPEN_ACL,
  type RequestName,
  type Stat,
} from '../history/requests.js';

/** Every request but the handshake. */
export type CallName = Exclude<RequestName, 'connect'>;

/** A multi that failed says so in its results, and not in its header. */
export class Refusal {
  constructor(
    readonly error: string,
    readonly culprit?: number,
  ) {}
}

/** One request, ready for the wire. */
export interface WireCall<F extends CallName> {
  encode(xid: number): Buffer;
  decode(reader: Reader): Answer<F> | Refusal;
}

function wire<Op extends OperationName, A>(op: Op, request: Request<Op>, answer: (reply: Reply<Op>) => A) {
  return {
    encode: (xid: number) => encodeRequest(xid, op, request),
    decode: (reader: Reader) => answer(readReply(reader, op)),
  };
}

/** Keeps a history small when a scenario pads the tree. Equal data stays equal. */
function abridge(data: string): string {
  if (data.length <= LONGEST_RECORDED_DATA) return data;
  return `${data.slice(0, 32)}…(${data.length} characters, hash ${hashText(data).toString(16)})`;
}

/** Arguments as the history holds them. */
export function recorded<F extends RequestName>(args: Arguments<F>): Arguments<F> {
  const { data, steps } = args as { data?: string; steps?: MultiStep[] };
  if (steps) return { ...args, steps: steps.map((step) => recorded<RequestName>(step)) };
  return data !== undefined && data.length > LONGEST_RECORDED_DATA ? { ...args, data: abridge(data) } : args;
}

/** Different bytes give different text, even where they are no UTF-8. */
function textOf(data: Buffer | null): string {
  const text = data?.toString() ?? '';
  return data && text.includes('\uFFFD') && !data.equals(Buffer.from(text)) ? `\uFFFD${data.toString('hex')}` : text;
}

function statOf(stat: WireStat): Stat {
  return {
    czxid: formatId(stat.czxid),
    mzxid: formatId(stat.mzxid),
    pzxid: formatId(stat.pzxid),
    ctime: stat.ctime,
    mtime: stat.mtime,
    version: stat.version,
    cversion: stat.cversion,
    aversion: stat.aversion,
    ephemeralOwner: formatId(stat.ephemeralOwner),
    dataLength: stat.dataLength,
    numChildren: stat.numChildren,
  };
}

function expectCount(results: readonly unknown[], steps: number): void {
  if (results.length !== steps) throw new ProtocolError(`${results.length} results for ${steps} steps`);
}

/** Before the step that failed stands 0, and after it RuntimeInconsistency. */
function refusalOfMulti(results: StepResult[]): Refusal {
  const errors = results.map((result) => (result.op === 'error' ? result.error : undefined));
  const culprit = errors.findIndex((error) => error !== ERRORS.Ok);
  const error = errors[culprit];
  if (error !== undefined && errors.slice(culprit + 1).every((later) => later === ERRORS.RuntimeInconsistency)) {
    return new Refusal(errorName(error), culprit);
  }
  const shown = errors.map((code) => (code === undefined ? 'a result' : errorName(code)));
  throw new ProtocolError(`a multi's results of ${shown.join(', ')}`);
}

const nothing = (): Record<never, never> => ({});
const justStat = ({ stat }: { stat: WireStat }): { stat: Stat } => ({ stat: statOf(stat) });
const dataAndStat = ({ data, stat }: Reply<'getData'>): Answer<'getData'> => ({
  data: abridge(textOf(data)),
  stat: statOf(stat),
});

/** Translates between the history's requests, whose paths lie under a run's root, and those on the wire. */
export class Dialect {
  /** `root` has no slash at its end, so it is empty for the whole tree. */
  constructor(private readonly root: string) {}

  translate<F extends CallName>(f: F, args: Arguments<F>): WireCall<F> {
    return this.calls[f](args);
  }

  fromWire(path: string): string {
    if (path === this.root && path !== '') return '/';
    if (path.startsWith(`${this.root}/`)) return path.slice(this.root.length);
    throw new ProtocolError(`the path ${JSON.stringify(path)}, which is outside ${this.root || '/'}`);
  }

  toWire(path: string): string {
    return path === '/' && this.root !== '' ? this.root : this.root + path;
  }

  private createStep({ path, data, mode, acl = OPEN_ACL, ttlMs = 0, isNull }: CreateArguments) {
    const request = {
      path: this.toWire(path),
      data: isNull ? null : Buffer.from(data),
      acl,
      flags: CREATE_MODES[mode],
      ttlMs,
    };
    const op = mode === 'container' ? 'createContainer' : mode === 'ttl' ? 'createTtl' : 'create';
    return { op, ...request } as const;
  }

  private step(step: MultiStep): Step {
    if (step.f === 'create') return this.createStep(step);
    const { version } = step;
    const path = this.toWire(step.path);
    if (step.f === 'setData') return { op: 'setData', path, version, data: Buffer.from(step.data) };
    return { op: step.f, path, version };
  }

  private multiAnswer(steps: MultiStep[], results: StepResult[]): Answer<'multi'> | Refusal {
    expectCount(results, steps.length);
    if (results.some(({ op }) => op === 'error')) return refusalOfMulti(results);
    return {
      results: results.map((result, at) => {
        const step = steps[at] as MultiStep;
        // Releases differ in the kind of create that they name in the result for a container or a TTL node.
        const isSpecial = step.f === 'create' && (step.mode === 'container' || step.mode === 'ttl');
        if (isSpecial ? !('path' in result) : result.op !== step.f) {
          throw new ProtocolError(`the result of a ${result.op} for a ${step.f}`);
        }
        if ('path' in result) return { created: this.fromWire(result.path) };
        return result.op === 'setData' ? justStat(result) : {};
      }),
    };
  }

  private readonly calls: { [F in CallName]: (args: Arguments<F>) => WireCall<F> } = {
    close: () => wire('closeSession', {}, nothing),
    create: (args) => {
      const step = this.createStep(args);
      if (args.withStat && step.op === 'create')
        return wire('create2', step, ({ path, stat }) => ({ created: this.fromWire(path), stat: statOf(stat) }));
      return wire(step.op, step, ({ path }) => ({ created: this.fromWire(path) }));
    },
    delete: ({ path, version }) => wire('delete', { path: this.toWire(path), version }, nothing),
    setData: ({ path, data, version, isNull }) =>
      wire('setData', { path: this.toWire(path), data: isNull ? null : Buffer.from(data), version }, justStat),
    setAcl: ({ path, acl, version }) => wire('setAcl', { path: this.toWire(path), acl, version }, justStat),
    multi: ({ steps }) =>
      wire('multi', { steps: steps.map((step) => this.step(step)) }, ({ results }) => this.multiAnswer(steps, results)),
    exists: ({ path, watch = false }) => wire('exists', { path: this.toWire(path), watch }, justStat),
    getData: ({ path, watch = false }) => wire('getData', { path: this.toWire(path), watch }, dataAndStat),
    getChildren: ({ path, watch = false }) =>
      wire('getChildren2', { path: this.toWire(path), watch }, ({ children, stat }) => ({
        children: children.sort(),
        stat: statOf(stat),
      })),
    getChildNames: ({ path }) =>
      wire('getChildren', { path: this.toWire(path), watch: false }, ({ children }) => ({ children: children.sort() })),
    getAllChildrenNumber: ({ path }) => wire('getAllChildrenNumber', { path: this.toWire(path) }, (reply) => reply),
    getEphemerals: ({ prefix }) =>
      wire('getEphemerals', { prefix: this.toWire(prefix) }, ({ paths }) => ({
        paths: paths.map((path) => this.fromWire(path)).sort(),
      })),
    getAcl: ({ path }) => wire('getAcl', { path: this.toWire(path) }, ({ acl, stat }) => ({ acl, stat: statOf(stat) })),
    multiRead: ({ paths }) => {
      const steps = paths.map((path): Step => ({ op: 'getData', path: this.toWire(path), watch: false }));
      return wire('multiRead', { steps }, ({ results }) => {
        expectCount(results, paths.length);
        return {
          results: results.map((result) => {
            if (result.op === 'error') return { error: errorName(result.error) };
            if (result.op === 'getData') return dataAndStat(result);
            throw new ProtocolError(`the result of a ${result.op} for a getData`);
          }),
        };
      });
    },
    multiList: ({ paths }) => {
      const steps = paths.map((path): Step => ({ op: 'getChildren', path: this.toWire(path), watch: false }));
      return wire('multiRead', { steps }, ({ results }) => ({
        listings: results.map((result) => {
          if (result.op === 'error') return errorName(result.error);
          if (result.op === 'getChildren') return result.children.sort();
          throw new ProtocolError(`the result of a ${result.op} for a getChildren`);
        }),
      }));
    },
    whoAmI: () => wire('whoAmI', {}, (reply) => reply),
    sync: ({ path }) =>
      wire('sync', { path: this.toWire(path) }, (reply) => {
        if (reply.path !== this.toWire(path)) throw new ProtocolError(`the path ${JSON.stringify(reply.path)}`);
        return {};
      }),
    addWatch: ({ path, recursive }) => {
      const mode = recursive ? WATCH_MODES.recursive : WATCH_MODES.persistent;
      return wire('addWatch', { path: this.toWire(path), mode }, nothing);
    },
    checkWatches: ({ path, type }) =>
      wire('checkWatches', { path: this.toWire(path), type: WATCHER_TYPES[type] }, nothing),
    removeWatches: ({ path, type }) =>
      wire('removeWatches', { path: this.toWire(path), type: WATCHER_TYPES[type] }, nothing),
    setWatches: (args) => {
      const paths = (kind: Exclude<keyof typeof args, 'since'>): string[] => args[kind].map((p) => this.toWire(p));
      const oneShot = { since: parseId(args.since), data: paths('data'), exist: paths('exist'), child: paths('child') };
      // Releases with no persistent watches do not know the second form.
      if (args.persistent.length + args.recursive.length === 0) return wire('setWatches', oneShot, nothing);
      return wire(
        'setWatches2',
        { ...oneShot, persistent: paths('persistent'), recursive: paths('recursive') },
        nothing,
      );
    },
    reconfig: (lists) =>
      wire('reconfig', lists, ({ data }) => ({
        listed: [...textOf(data).matchAll(/^server\.(\d+)=/gm)].map(([, id]) => Number(id)).sort((a, b) => a - b),
      })),
    addAuth: ({ scheme, credentials }) => wire('auth', { scheme, credentials: Buffer.from(credentials) }, nothing),
  };
}
