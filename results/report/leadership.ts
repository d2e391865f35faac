// Who led which epoch, and when. A node's answers to polls come late and miss short terms, so packets come first.

import { NANOSECONDS_PER_MS, type NoteEvent } from '../../history/event.js';
import type { History } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Notes, Role } from '../../history/notes.js';
import { epochOf } from '../../systems/zookeeper/history/ids.js';

export interface Term {
  leader: NodeId;
  /** Unknown where there are only polls. */
  epoch?: number;
  /** The first sign that a quorum followed it. */
  began: NoteEvent;
}

/** What a node does, as far as the ensemble is concerned and whatever it believes itself. */
export type Position =
  | { is: 'down'; state: Notes['node']['state'] }
  | { is: Role | 'joining' | 'forming' | 'deposed' | 'without-quorum' | 'leaderless' | 'cut-off'; epoch?: number };

/** The ensemble from one moment on. `serving` is the term that has a quorum. */
export interface Situation {
  time: number;
  positions: Map<NodeId, Position>;
  serving?: Term;
}

export interface Leadership {
  source: 'packets' | 'polls';
  terms: Term[];
  situations: Situation[];
}

interface Member {
  role: Role | 'joining' | 'forming';
  halt?: Notes['node']['state'];
  /** The last NEWLEADER that it sent or was sent. */
  link?: { leader: NodeId; epoch: number };
  /** The ends of that link whose packets the proxy is holding, or has cut. */
  muted?: Set<NodeId>;
  isObserver?: boolean;
  startedAt?: number;
  /** When the packets showed that it was up to date. */
  readyAt?: number;
}

class Ensemble {
  readonly terms: Term[] = [];
  private readonly members = new Map<NodeId, Member>();
  private voters: NodeId[] = [];
  private tickTime = 0;
  /** A node that is being added counts towards the quorum only once it has joined. */
  private readonly joined = new Set<NodeId>();

  constructor(private readonly readsPackets: boolean) {}

  /** Gives whether the note may have changed anything. */
  learn(note: NoteEvent): boolean {
    if (note.f === 'packet') return this.readsPackets && this.learnPacket(note);
    if (note.f === 'role') this.learnPoll(note);
    else if (note.f === 'members') this.voters = note.value.voters;
    else if (note.f === 'start') {
      this.voters = note.value.nodes;
      this.tickTime = note.value.timing.tickMs * NANOSECONDS_PER_MS;
      for (const node of this.voters) this.joined.add(node);
    } else if (note.f === 'node') {
      const { node, state } = note.value;
      const halt = state === 'started' || state === 'resumed' ? undefined : state;
      if (state === 'paused' || state === 'resumed') this.member(node).halt = halt;
      else this.members.set(node, { role: 'none', halt, startedAt: note.time });
    } else return false;
    return true;
  }

  situationAt(time: number): Situation {
    const positions = new Map([...this.members].map(([node, member]) => [node, this.positionOf(node, member)]));
    const last = this.terms.at(-1);
    return { time, positions, serving: last && positions.get(last.leader)?.is === 'leader' ? last : undefined };
  }

  private member(node: NodeId): Member {
    if (!this.members.has(node)) this.members.set(node, { role: 'none' });
    return this.members.get(node) as Member;
  }

  private learnPoll(note: NoteEvent<'role'>): void {
    const { node, role } = note.value;
    const member = this.member(node);
    // The packets will tell when it has joined, and an answer may be older than the last of them.
    if (member.role === 'joining' || (member.role === 'forming' && role !== 'leader')) return;
    if (role === 'none' && note.time - (member.readyAt ?? -Infinity) < this.tickTime) return;
    member.role = role;
    // A lone voter sends no packets, and neither does a system whose packets we cannot read.
    if (role === 'leader' && (!this.readsPackets || (this.voters.length === 1 && !member.link)))
      this.beginTerm(node, note);
  }

  private learnPacket(note: NoteEvent<'packet'>): boolean {
    const { from, to, port, packet, fate, zxid = '0x0' } = note.value;
    if (port !== 'quorum' || from === 'client' || to === 'client') return false;
    const [sender, receiver] = [this.member(from), this.member(to)];
    // A packet that is released tells what its sender did long ago, and one that is held has not arrived.
    const isSent = fate !== 'released' && !sender.halt;
    const hasArrived = fate === 'passed' || fate === 'released';
    const isRerouted = fate !== 'passed' && this.learnFate(from, to, fate);
    const link = { leader: from, epoch: epochOf(zxid) };
    if (packet === 'FOLLOWERINFO' || packet === 'OBSERVERINFO') {
      if (isSent)
        Object.assign(sender, {
          role: 'joining',
          link: undefined,
          muted: undefined,
          isObserver: packet === 'OBSERVERINFO',
        });
    } else if (packet === 'LEADERINFO' || packet === 'NEWLEADER') {
      // A follower passes its own epoch on to the observers behind it.
      if (isSent && sender.link?.epoch !== link.epoch)
        Object.assign(sender, { role: 'forming', link, muted: undefined });
      if (hasArrived && packet === 'NEWLEADER' && !receiver.halt)
        receiver.link = { ...link, leader: sender.link?.leader ?? from };
    } else if (packet === 'UPTODATE') {
      // A leader sends it only once a quorum has accepted its epoch.
      if (isSent && sender.link?.leader === from) {
        if (sender.role === 'forming') sender.readyAt = note.time;
        sender.role = 'leader';
        this.beginTerm(from, note, sender.link.epoch);
      }
      if (hasArrived && receiver.link && receiver.role === 'joining') {
        receiver.role = receiver.isObserver ? 'observer' : 'follower';
        receiver.readyAt = note.time;
        this.joined.add(to);
      }
    } else return isRerouted;
    return true;
  }

  /** Gives whether the packet was between a follower and its leader. */
  private learnFate(from: NodeId, to: NodeId, fate: 'held' | 'released' | 'cut'): boolean {
    const follower = [this.member(from), this.member(to)].find(
      ({ link }, at) => link?.leader === (at === 0 ? to : from),
    );
    if (!follower) return false;
    follower.muted ??= new Set();
    if (fate === 'released') follower.muted.delete(from);
    else follower.muted.add(from);
    return true;
  }

  private beginTerm(leader: NodeId, began: NoteEvent, epoch?: number): void {
    const last = this.terms.at(-1);
    // A lone voter may answer a poll before its first observer joins.
    if (last?.leader === leader && last.began.time > (this.member(leader).startedAt ?? 0)) last.epoch ??= epoch;
    const isKnown = this.terms.some((term) => term.leader === leader && term.epoch === epoch);
    // Without epochs, a leader that answers again after a pause cannot be told from one that was elected again.
    if (epoch === undefined || !isKnown) this.terms.push({ leader, epoch, began });
  }

  private hasQuorum(leader: NodeId, epoch: number): boolean {
    const voters = this.voters.filter((node) => this.joined.has(node));
    const supporters = voters.filter((node) => {
      const { halt, role, link, muted } = this.members.get(node) ?? {};
      return !halt && !muted?.size && role !== 'none' && link?.leader === leader && link.epoch === epoch;
    });
    return 2 * supporters.length > voters.length;
  }

  private positionOf(node: NodeId, { halt, role, link, muted }: Member): Position {
    if (halt) return { is: 'down', state: halt };
    if (!link || role === 'none' || role === 'joining') return { is: role };
    const { leader, epoch } = link;
    if (role === 'forming') return { is: role, epoch };
    const isPast = epoch < (this.terms.at(-1)?.epoch ?? 0);
    if (leader === node) {
      return { is: isPast ? 'deposed' : this.hasQuorum(node, epoch) ? role : 'without-quorum', epoch };
    }
    const theirs = this.member(leader);
    const isLed = theirs.role === 'leader' && theirs.link?.epoch === epoch;
    if (!isLed || isPast) return { is: 'leaderless' };
    return muted?.size ? { is: 'cut-off' } : { is: role, epoch };
  }
}

export function traceLeadership({ notes }: History): Leadership {
  const readsPackets = notes.some((note) => note.f === 'packet' && note.value.packet === 'UPTODATE');
  const ensemble = new Ensemble(readsPackets);
  const situations = notes.flatMap((note) => (ensemble.learn(note) ? ensemble.situationAt(note.time) : []));
  return { source: readsPackets ? 'packets' : 'polls', terms: ensemble.terms, situations };
}
