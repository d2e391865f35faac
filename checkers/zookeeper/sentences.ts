import { distinct } from '../../history/collections.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Anomaly, Evidence } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import type { FactsOf } from '../findings.js';
import { makeFinding } from '../findings.js';
import type { Witness } from './proof.js';
import { describeWitness } from './wording.js';

/** The promise that each type of finding breaks. */
export const GUARANTEES = {
  'lost-write': 'A write that was acknowledged, or that anyone has read, is never lost.',
  'diverged-replica': 'Replicas that have applied the same transactions hold the same tree.',
  'protocol-error': 'A server sends only what the protocol allows, and answers each request once.',
  'long-outage':
    'While a quorum is healthy, writes are never unavailable for longer than the limit that was asked for.',

  'zxid-order': 'Each write has a zxid of its own, above every zxid that was reported before the write was sent.',
  'reordered-request': 'The requests of one connection take effect, and are answered, in the order of sending.',
  'non-monotonic-read': 'A session never sees an older state than one that it has seen already.',
  'stale-new-session': 'A new session sees all that was committed before it was asked for.',
  'dirty-read': 'A read shows committed writes only.',
  'wrong-reply': 'Each reply follows from the writes with lower zxids.',
  'wrong-stat': "A znode's Stat records the writes to it and to its list of children.",
  'wrong-sequence-number': "A sequential node's number counts the children made under its parent before it.",
  'acl-violation': "A request is refused with NoAuth if, and only if, the znode's ACL does not grant it.",
  'false-not-empty': 'A delete is refused with NotEmpty only if the znode has children.',
  'stale-read-after-sync': 'A read that follows a sync shows the writes that were acknowledged before the sync.',
  'ttl-expired-early': 'A TTL node stays for at least its time to live after it was last written.',

  'orphaned-ephemeral': 'When a session ends, all of its ephemeral nodes go with it.',
  'lost-ephemeral': 'An ephemeral node stays until it is deleted or its session ends.',

  'expired-early': 'A session lives for at least its timeout after the leader last heard from it.',
  'never-expired': 'A stable ensemble expires a session that stays silent for longer than its timeout.',
  'write-after-close': 'No write of a session commits after the end of that session.',
  'resumed-after-end': 'A session that has ended cannot be resumed.',
  'session-changed': 'A session keeps its id when it is resumed.',
  'stuck-session': 'A server that is in a quorum answers the requests of every live session.',
  'needless-disconnect': 'With no fault in force, an ensemble keeps its leader and the connections of live sessions.',
  'duplicate-session-id': 'Each session has an id of its own.',

  'missed-watch-event': "A watch's event arrives before any reply that shows the change.",
  'extra-watch-event': 'An event is sent only for a watch that is set, once for each change that fires it.',
  'mistyped-watch-event': 'An event names the kind of change that fired the watch.',
  'reordered-watch-event': 'Events arrive in the order in which their changes were committed.',

  'two-lock-holders': 'Once a lock has passed on, no write of an earlier holder succeeds.',
  'wrong-quota':
    "A quota's count is that of the znodes and bytes under it, and an enforced one refuses just the writes that exceed it.",
} as const;

/** `{seen}` is the reply or the reading that the replay was testing, with its zxid if it has one. */
const SENTENCES = {
  'acl-violation': '{seen} {outcome}, although the ACL of {path} {grant} it the right to {permission}.',
  'dirty-read/no-create': '{seen} found {path}, although no write that could have made it was committed by then.',
  'dirty-read/since-quiet-point':
    '{seen} found {path}, although {by} had not, and no write that could have made it was committed since.',
  'dirty-read/no-write':
    '{seen} found {path} with {shown}, although no write that could have made that was committed by then.',
  'diverged-replica': '{when}{path} {one} on {here} but {other} on {there}.{more}',
  'diverged-replica/unreadable': '{when}{path} could not be read on node {node}, which answered {error}.{more}',
  'duplicate-session-id': 'The id {session} was given to {count} sessions, so nothing was concluded from it.',
  'expired-early/told':
    'Session {session} had a timeout of {timeoutTime}. Only {silentTime} after its {call} was sent, {by} was told that it had expired.',
  'expired-early/ephemeral-gone':
    'Session {session} had a timeout of {timeoutTime}. Only {silentTime} after its {call} was sent, {by} found its ephemeral node {path} gone.',
  'extra-watch-event/no-change': '{event} for {path} arrived, although nothing had happened to fire its {watch} so.',
  'extra-watch-event/no-watch': '{event} for {path} arrived, although its connection had no watch there.',
  'false-not-empty': '{seen} was refused with NotEmpty, although {path} had no children as of {by}.',
  'long-outage':
    'No write was answered for {outageTime}. For {healthyTime} of that, a quorum ({quorum}) was running and clear of faults; the limit is {limitTime}.',
  'lost-ephemeral':
    '{seen} found no {path}, although it was there as of {by} and nothing could have deleted it. Its session {session} was still alive at zxid {aliveAt}.',
  'lost-write/at-rest': '{told} {state}. Later, after a barrier, node {node} {shortfall}.',
  'lost-write/create': '{seen} found no {path}, although it was there as of {by} and nothing could have deleted it.',
  'lost-write/delete': '{seen} found {path}, although it was gone as of {by} and nothing could have made it again.',
  'lost-write/preloaded':
    'Node {node} has lost or altered {lost} of the {written} preloaded znodes, such as {examples}.',
  'lost-write/update': '{seen} found {path} at version {found}, although it was at {expected} as of {by}.',
  'missed-watch-event':
    '{call} set a {watch}. It was owed {event} for {path} by zxid {zxid}, as {by} shows. No such event came before a later reply on that connection.',
  'mistyped-watch-event/after-reconnect':
    '{event} for {path} arrived for a {watch} that was set again after a reconnect, where {expected} was due.',
  'mistyped-watch-event/type': '{event} for {path} arrived, where {by} shows that {expected} was due.',
  'mistyped-watch-event/zxid': '{event} for {path} arrived with zxid {zxid}, which made no such change.',
  'needless-disconnect':
    'Node {node} hung up on the live session {session}, although no fault had been in force for {calmTime} and no reply was slow.',
  'never-expired/ephemeral-stays':
    'Session {session} had a timeout of {timeoutTime}. After {silentTime} of silence, under one leader and with no fault in force but of clocks, {by} still found an ephemeral node of it.',
  'never-expired/resumed':
    'Session {session} had a timeout of {timeoutTime}. After {silentTime} of silence, under one leader and with no fault in force but of clocks, node {node} still resumed it.',
  'non-monotonic-read/after-resume':
    '{call} was served at zxid {zxid}, although its session had told that node that it had seen zxid {otherZxid}.',
  'non-monotonic-read/after-quiet-point':
    '{call} was served at zxid {zxid}, although that node had shown zxid {otherZxid} at a quiet point before it was sent.',
  'non-monotonic-read/same-connection':
    '{call} was served at zxid {zxid}, although {other}, sent before it on the same connection, was served at zxid {otherZxid}.',
  'orphaned-ephemeral/closed':
    '{seen} found the ephemeral node {path}, although its session {session} had been closed.',
  'orphaned-ephemeral/expired':
    '{seen} found the ephemeral node {path}, although its session {session} had expired, as the leader had said.',
  'orphaned-ephemeral/sibling-gone':
    '{seen} found the ephemeral node {path}, although its session {session} had ended: {by} had found its znode {sibling} gone.',
  'orphaned-ephemeral/unknown-session':
    'The ephemeral node {path} is on {holders}, but the leader knows no session {session}, which owns it.',
  'orphaned-ephemeral/long-ended':
    '{seen} found the ephemeral node {path}, although its session {session} had ended, and {by} had not found it.',
  'protocol-error': '{sender} sent {detail}.',
  'reordered-request/answered': '{call} was answered before {other}, which was sent before it on the same connection.',
  'reordered-request/early-refusal':
    '{call} was refused with {error} before {other} was answered, which was sent before it on the same connection.',
  'reordered-request/left-connection': '{call} was served, although its session had moved and written {other}.',
  'reordered-request/other-server':
    '{seen} showed that {call} took effect after {other}, which its session had sent later and through another server.',
  'reordered-request/served':
    '{call} was served at zxid {zxid}, although {other}, sent before it on the same connection, was served at zxid {otherZxid}.',
  'reordered-watch-event':
    '{earlier} arrived before {event} for {path}, although their changes were committed the other way round, at zxids {otherZxid} and {zxid}.',
  'resumed-after-end': 'Node {node} resumed session {session}, which had ended by zxid {zxid}.',
  'session-changed': 'Asked to resume session {session}, node {node} gave session {found}.',
  'stale-new-session':
    '{call} was served at zxid {zxid}, although {other} had been answered with zxid {otherZxid} before its session was asked for.',
  'stale-read-after-sync/deposed':
    '{call} followed a sync, and yet {how} {other}, which was acknowledged before the sync was sent. A sync does not ask the quorum, so a node that has not yet learnt of a write can answer it.',
  'stale-read-after-sync/following':
    '{call} followed a sync, and yet {how} {other}, which was acknowledged before the sync was sent. That node was following the leader that committed the write.',
  'stuck-session/moved':
    '{call} was answered with SessionMoved. The server kept the connection open, and still gave that answer {waitedTime} later.',
  'stuck-session/unanswered':
    '{call} got no answer in {waitedTime}, with no fault in force. Node {node} meanwhile served {other}, which was sent {laterTime} later.',
  'ttl-expired-early': '{seen} found {path} gone {livedTime} after it was written, with a time to live of {limitTime}.',
  'two-lock-holders':
    'Session {session} wrote as the holder of the {lock} lock with token {zxid}, after session {otherSession} {deed} with token {otherZxid}.',
  'write-after-close':
    '{call} was served at zxid {zxid}, although its session {session} had ended by zxid {otherZxid}.',
  'wrong-quota/count': 'Node {node} had counted {found} under the quota of {path}, where it held {expected}.',
  'wrong-quota/limit': 'A write that brings {path} to {found} was {outcome}, although {limits}.',
  'wrong-reply/acl': '{seen} found the ACL {found} on {path}, although {by} had set another.',
  'wrong-reply/child-twice': '{seen} was given one child twice.',
  'wrong-reply/child-of-ephemeral': '{seen} made a child of the ephemeral node {path}.',
  'wrong-reply/contract': 'Asked {question}, node {node} gave {found}, where ZooKeeper gives {expected}.',
  'wrong-reply/data': '{seen} found {found} in {path}, although its write at zxid {otherZxid} was of {expected}.',
  'wrong-reply/impossible-error': '{seen} was refused with {error}, which cannot apply to it.',
  'wrong-reply/incarnation': '{seen} found {path} with czxid {found}, although {by} had shown {expected} there.',
  'wrong-reply/malformed': '{call} succeeded, although its path, its ACL or its TTL is malformed.',
  'wrong-reply/members': '{call} answered with the members {found}, although it had asked for {expected}.',
  'wrong-reply/missing': '{seen} found no {path}, although it was there as of {by} and nothing could have deleted it.',
  'wrong-reply/multi-step': '{seen} gave {error} for its {step}, where its own earlier steps call for {expected}.',
  'wrong-reply/name': '{seen} made a znode called {found}.',
  'wrong-reply/never-made': '{seen} found {path}, although no write that could have made it was committed by then.',
  'wrong-reply/no-zxid': '{call} was answered with no zxid.',
  'wrong-reply/precondition': '{seen} {outcome}, although {path} {fact} as of {by}.',
  'wrong-reply/query': '{call} disagreed with {other}, although both were answered at zxid {zxid}.',
  'wrong-reply/revived': '{seen} found {path}, although it was gone as of {by} and nothing could have made it again.',
  'wrong-reply/timeout':
    'Node {node} granted a timeout of {granted} ms for one of {asked} ms, but {otherGranted} ms for one of {otherAsked} ms.',
  'wrong-reply/unexplained-error': '{call} was answered with {error}, which nothing in the run explains.',
  'wrong-reply/unreadable': 'A reading of node {node} got {error} for {path}, which nothing in the run explains.',
  'wrong-reply/version': '{seen} matched version {found} of {path}, although that was {expected} as of {by}.',
  'wrong-reply/watcher': '{call} {outcome}, although that connection had {had} such watch on {path}.',
  'wrong-sequence-number': '{seen} made {found}, where number {expected} was due after {by}.',
  'wrong-stat/children': '{seen} listed {count} children, {distinct} of them distinct, with numChildren {found}.',
  'wrong-stat/field': '{seen} gave {path} the {field} {found}, where {expected} was due after {by}.',
  'zxid-order/repeated': '{other} and {call} both got zxid {zxid}.',
  'zxid-order/rewound':
    '{call} got zxid {zxid}, although {other} had been answered with zxid {otherZxid} before it was sent. Later replies were judged by their values alone.',
} as const;

export type FindingKind = keyof typeof SENTENCES;
export type Facts<Kind extends FindingKind> = FactsOf<(typeof SENTENCES)[Kind], Witness>;

/** Facts with these names are also what the finding is about. `zxid` and `otherZxid` default to those of `call` and `other`. */
interface About {
  call?: Call;
  other?: Call | string;
  node?: NodeId;
  path?: string;
  session?: Id;
  zxid?: Id;
  otherZxid?: Id;
  witness?: Witness;
}

const isWitness = (fact: unknown): fact is Witness => typeof fact === 'object' && fact !== null && 'f' in fact;

export function finding<Kind extends FindingKind>(
  kind: Kind,
  given: Omit<Facts<Kind>, 'zxid' | 'otherZxid'> & About,
  events: number[],
  evidence: Evidence | undefined = given.session === undefined
    ? undefined
    : { kind: 'session', session: given.session },
): Anomaly {
  const {
    call,
    other,
    node,
    path,
    session,
    zxid = call?.zxid,
    otherZxid = isWitness(other) ? other.zxid : undefined,
  }: About = given;
  const facts = Object.entries({ ...given, zxid, otherZxid });
  const listOf = <Item>(...items: (Item | undefined)[]): Item[] | undefined => {
    const known = distinct(items.filter((item) => item !== undefined));
    return known.length > 0 ? known : undefined;
  };
  const witnesses = Object.values(given).filter(isWitness);
  const nodes = listOf(
    node,
    ...witnesses.map((witness) => (witness.f === 'replica' ? witness.value.node : witness.node)),
  );
  const spelt = Object.fromEntries(facts.map(([name, fact]) => [name, isWitness(fact) ? describeWitness(fact) : fact]));
  const subjects = { nodes, paths: listOf(path), sessions: listOf(session), zxids: listOf(zxid, otherZxid), evidence };
  return makeFinding(kind, { guarantees: GUARANTEES, sentences: SENTENCES }, spelt, events, subjects);
}
