import type { Run } from '../../../harness/run.js';
import type { NodeId } from '../../../history/ids.js';
import { FrameSplitter } from '../../../protocol/frames.js';
import { decode, encodeFrame } from '../../../protocol/jute.js';
import { encodeRequest } from '../../../protocol/operations.js';
import { connectRequestCodec, connectResponseCodec, replyHeaderCodec } from '../../../protocol/records.js';
import { parseId } from '../history/ids.js';
import type { ProgramSession } from './sessions.js';

const PATIENCE_TICKS = 5;
const CLOSE_XID = 1;

/**
 * Resumes a program's session on a node and closes it, which to its owner looks just like an expiry. Gives whether the
 * session is known to be over. It leaves no call in the history, since checkers judge only sessions that we opened.
 */
export async function endSession(
  { cluster, time }: Run,
  { id, password, timeoutMs }: ProgramSession,
  node: NodeId,
): Promise<boolean> {
  const socket = cluster.net.connectClient(node);
  if (!socket) return false;
  const frames = new FrameSplitter(Infinity);
  const isOver = new Promise<boolean>((resolve) => {
    let isResumed = false;
    const take = (frame: Buffer): void => {
      if (isResumed) {
        const { xid, error } = decode(replyHeaderCodec, frame);
        if (xid === CLOSE_XID) resolve(error === 0);
      } else if (decode(connectResponseCodec, frame).timeoutMs <= 0) resolve(true);
      else socket.write(encodeRequest(CLOSE_XID, 'closeSession', {}));
      isResumed = true;
    };
    const data = (bytes: Buffer): void => {
      try {
        frames.push(bytes);
        for (let frame = frames.next(); frame; frame = frames.next()) take(frame);
      } catch {
        resolve(false);
      }
    };
    socket.read({ data, close: () => resolve(false) });
  });
  socket.write(encodeFrame(connectRequestCodec, { lastZxidSeen: 0n, timeoutMs, sessionId: parseId(id), password }));
  try {
    return (await time.within(PATIENCE_TICKS * cluster.timing.tickMs, isOver)) ?? false;
  } finally {
    socket.reset();
  }
}
