import type { ClientsContext } from '../../harness/system.js';
import type { NodeId } from '../../history/ids.js';
import type { Read, Write } from './history.js';
import { type AgentReply, type AgentRequest, APPLICATION, type Daemon, nameOfBarrier, nameOfObject } from './model.js';

/** How long the tools go on when they are told TRY_AGAIN. It must outlast a back end that is paused. */
const TOOL_SECONDS = 20;
const PATIENCE_MS = 1000 * (TOOL_SECONDS + 2);

/** The steps before the transaction is applied, and the one answer to that which means "aborted". */
const NOT_APPLIED =
  /^error - saImmOm(Initialize|AdminOwnerInitialize|AdminOwnerSet|CcbInitialize|CcbObjectModify_2) FAILED|^error - saImmOmCcbApply FAILED: SA_AIS_ERR_FAILED_OPERATION/;

/** By the first thing that `immcfg` complains of. Its later errors are those of cleaning up. */
export function outcomeOf(reply: AgentReply | 'not sent' | undefined): {
  type: 'ok' | 'fail' | 'info';
  error?: string;
} {
  if (reply === 'not sent') return { type: 'fail', error: 'the node is down' };
  if (reply?.ok) return { type: 'ok' };
  const error = reply?.output.split('\n')[0] || 'no answer';
  return { type: NOT_APPLIED.test(error) ? 'fail' : 'info', error };
}

/** Reads and writes objects with IMM's own tools, which a node's agent runs. */
export class ImmClient {
  constructor(
    private readonly context: ClientsContext,
    private readonly nextValue: () => number,
  ) {}

  /** With `isDoomed`, a last step follows that IMM must refuse, so that the steps before it are aborted. */
  async write(node: NodeId, objects: number[], isDoomed = false): Promise<ReturnType<typeof outcomeOf>> {
    const value: Write = { node, objects, value: this.nextValue() };
    const names = [...objects.map(nameOfObject), ...(isDoomed ? [APPLICATION] : [])];
    let outcome = outcomeOf(undefined);
    await this.context.recorder.operation({ workload: 'objects', f: 'write', value }, async () => {
      outcome = outcomeOf(await this.set(node, names, value.value));
      return { type: outcome.type, value: { ...value, error: outcome.error } };
    });
    return outcome;
  }

  async read(node: NodeId, objects: number[]): Promise<boolean> {
    const value: Read = { node, objects };
    const { type } = await this.context.recorder.operation({ workload: 'objects', f: 'read', value }, async () => {
      const values = await this.peek(node, objects);
      return values ? { type: 'ok', value: { ...value, values } } : { type: 'fail' };
    });
    return type === 'ok';
  }

  /** A read that is not recorded. */
  async peek(node: NodeId, objects: readonly number[]): Promise<number[] | undefined> {
    const args = ['-t', `${TOOL_SECONDS}`, '-a', 'value', ...objects.map(nameOfObject)];
    const reply = await this.ask(node, { f: 'immlist', args });
    if (typeof reply !== 'object' || !reply.ok) return undefined;
    const values = [...reply.output.matchAll(/^value=(\d+)$/gm)].map(([, value]) => Number(value));
    return values.length === objects.length ? values : undefined;
  }

  /** A write that is not recorded. Once it succeeds, this replica has all that any other had when it began. */
  async barrier(node: NodeId): Promise<boolean> {
    return outcomeOf(await this.set(node, [nameOfBarrier(node)], 1)).type === 'ok';
  }

  /** Gives whether the kernel was seen to have stopped it. It goes on by itself after `ms`. */
  pause(node: NodeId, daemon: Daemon, ms: number): Promise<boolean> {
    return this.order(node, { f: 'pause', daemon, ms });
  }

  /** Gives whether there was such a process. */
  signal(node: NodeId, daemon: Daemon, f: 'resume' | 'kill'): Promise<boolean> {
    return this.order(node, { f, daemon });
  }

  private async order(node: NodeId, request: AgentRequest): Promise<boolean> {
    const reply = await this.ask(node, request);
    return typeof reply === 'object' && reply.ok;
  }

  private set(node: NodeId, names: string[], value: number): ReturnType<ImmClient['ask']> {
    return this.ask(node, { f: 'immcfg', args: ['-t', `${TOOL_SECONDS}`, '-a', `value=${value}`, ...names] });
  }

  private async ask(node: NodeId, request: AgentRequest): Promise<AgentReply | 'not sent' | undefined> {
    const socket = this.context.cluster.net.connectClient(node);
    if (!socket) return 'not sent';
    const chunks: Buffer[] = [];
    const closed = new Promise<void>((close) => socket.read({ data: (bytes) => chunks.push(bytes), close }));
    socket.write(Buffer.from(`${JSON.stringify(request)}\n`));
    await this.context.time.within(PATIENCE_MS, closed).finally(() => socket.reset());
    try {
      return JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      // The connection broke before the whole reply had come.
      return undefined;
    }
  }
}
