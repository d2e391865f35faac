import { instant, secondsOf } from '../../../history/format.js';
import type { History } from '../../../history/history.js';
import type { NodeId } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import { epochOf } from '../../../systems/zookeeper/history/ids.js';
import { isTreeWrite } from '../calls.js';
import { describeCall } from '../wording.js';
import type { CatchUpNote, Origin } from './index.js';
import { leaderOfEpoch } from './index.js';

const MOST_RUNS = 3;

const at = (nanoseconds: number): string => `at ${instant(secondsOf(nanoseconds))}`;

function describeCatchUp({ value }: CatchUpNote): string {
  const { how, leader, node, from, truncatedTo, snapshotAt, proposals, startedAt } = value;
  const runs = proposals?.runs.map(([first, last]) => (first === last ? first : `${first} to ${last}`)) ?? [];
  const sent = runs.slice(0, MOST_RUNS).join(' and ') + (runs.length > MOST_RUNS ? ' and more' : '');
  const base = truncatedTo ? ` back to ${truncatedTo}` : snapshotAt ? ` of ${snapshotAt}` : '';
  return `the ${how}${base} from node ${leader} to node ${node} ${at(startedAt)} (the node was at ${from}, and was sent ${sent || 'no proposal'})`;
}

/** What was done to a node between two times: its restarts and the faults of its disk. */
function describeMishaps(history: History, node: NodeId, from: number, to = Infinity): string {
  const mishaps = history.notes.flatMap((note) => {
    if (note.time < from || note.time > to || !('node' in note.value) || note.value.node !== node) return [];
    if (note.f === 'rule' && note.value.active) return `a disk fault ${at(note.time)} (${note.value.description})`;
    return note.f === 'node' && ['killed', 'crashed', 'exited'].includes(note.value.state)
      ? `an end of its process ${at(note.time)}`
      : [];
  });
  return mishaps.length > 0 ? ` Then came ${mishaps.slice(0, MOST_RUNS).join(', and ')}.` : '';
}

export function describeOrigin(whole: History, origin: Origin, { events }: Anomaly): string {
  // What came after the finding was seen cannot have caused it.
  const history = { ...whole, notes: whole.notes.filter(({ index }) => index < Math.max(...events)) };
  const { node, zxid } = origin;
  const proposer = leaderOfEpoch(history, epochOf(zxid));
  const write = history.calls.find(
    (call) => call.zxid === zxid && call.type === 'ok' && (isTreeWrite(call) || call.f === 'close'),
  );
  const by = `${proposer ? `node ${proposer} proposed` : 'was proposed'}${write ? ' and committed' : ''} in epoch ${epochOf(zxid)}`;
  const transaction = `${zxid}${write ? `, ${describeCall(write)}` : ''}, which ${by}`;
  const lacks = `Node ${node} lacks transaction ${transaction}.`;
  switch (origin.kind) {
    case 'skipped': {
      const source = origin.leaderCatchUp ? ` That leader had got it by ${describeCatchUp(origin.leaderCatchUp)}.` : '';
      return `${lacks} It was left out of ${describeCatchUp(origin.catchUp)}.${source}`;
    }
    case 'in-flight':
      return `${lacks} It was left out of ${describeCatchUp(origin.catchUp)}, and the next proposal that the node got was ${origin.next}.`;
    case 'broken-off':
      return `${lacks} It was due in ${describeCatchUp(origin.catchUp)}, which broke off. At its next catch-up the node claimed ${origin.claim.value.from}.`;
    case 'forgotten': {
      const between = describeMishaps(history, node, origin.catchUp.value.startedAt, origin.claim.value.startedAt);
      return `${lacks} It was carried by ${describeCatchUp(origin.catchUp)}.${between} At a later catch-up the node claimed ${origin.claim.value.from}, so it was not sent again.`;
    }
    case 'elected-without': {
      const sent =
        origin.catchUp &&
        ` It had been carried by ${describeCatchUp(origin.catchUp)}, which got as far as ${origin.catchUp.value.reached}.${describeMishaps(history, node, origin.catchUp.value.startedAt)}`;
      return `Node ${node} led epoch ${origin.epoch} without transaction ${transaction}.${sent ?? ''}`;
    }
    case 'unlogged':
      return `${lacks} No catch-up left it out, so the node lost it after it was sent.${describeMishaps(history, node, write?.invokedAt ?? 0)}`;
    case 'kept': {
      const removal = origin.catchUp ? ` It should have gone with ${describeCatchUp(origin.catchUp)}.` : '';
      return `Node ${node} alone has transaction ${transaction} and a later leader lacked.${removal}`;
    }
  }
}
