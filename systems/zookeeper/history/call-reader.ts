import type { Event } from '../../../history/event.js';
import type { CallReader } from '../../../history/history-builder.js';
import { parseEvent } from '../../../history/run-files.js';
import type { Call } from './requests.js';
import { Sharing } from './sharing.js';

/** How the recording client begins the line of a request that it sends. */
const INVOCATION =
  /^\{"index":(\d+),"time":(\d+),"kind":"request","process":\d+,"node":\d+,(?:"session":"\w+",)?"xid":-?\d+,"f":"\w+","type":"invoke",/;

/** A completion repeats all of its invocation but the stamp, so an invocation is parsed only if it never completes. */
function skimInvocation(line: string): Event | undefined {
  const stamp = INVOCATION.exec(line);
  if (!stamp || !line.endsWith('}}') || line.includes('"index"', stamp[0].length)) return undefined;
  const [index, time] = [Number(stamp[1]), Number(stamp[2])];
  return { index, time, kind: 'request', process: 0, node: 0, xid: 0, f: 'close', type: 'invoke', value: line };
}

/** A run can have millions of requests, so this reads them with less time and memory than the plain reader takes. */
export function zookeeperCallReader(isHeldWhole = false): CallReader {
  const sharing = isHeldWhole ? new Sharing() : undefined;
  const read = (line: string): Event => sharing?.share(parseEvent(line)) ?? parseEvent(line);
  return {
    parse: (line, mayBeTorn) => (mayBeTorn ? undefined : skimInvocation(line)) ?? read(line),

    // Spelt out, so that every call has the same shape.
    begin: ({ index: invoked, time: invokedAt, process, node, session, xid, f, value }) =>
      ({
        invoked,
        invokedAt,
        completed: Infinity,
        completedAt: Infinity,
        process,
        node,
        session,
        xid,
        f,
        type: 'info',
        value,
        error: 'Unfinished',
        zxid: undefined,
      }) as Call,

    complete(open, event) {
      const call = open as Record<keyof Call | 'error' | 'culprit', unknown>;
      call.process = event.process;
      call.node = event.node;
      call.xid = event.xid;
      call.f = event.f;
      call.type = event.type;
      call.value = event.value;
      call.zxid = event.zxid;
      call.session = event.session;
      call.error = event.type === 'ok' ? undefined : event.error;
      if (event.type === 'fail' && event.culprit !== undefined) call.culprit = event.culprit;
    },

    finish(call) {
      if (typeof call.value !== 'string') return;
      const { process, node, session, xid, f, value } = JSON.parse(call.value);
      Object.assign(call, { process, node, session, xid, f, value });
    },
  };
}
