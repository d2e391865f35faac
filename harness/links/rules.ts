import type { Party } from '../../history/notes.js';
import { matcherOf, type Packet, type PacketFilter, type PacketFilters } from './packet.js';

export type Effect =
  | { kind: 'hold' }
  | { kind: 'delay'; ms: number }
  /** A spared party is not told: its end stays open and silent. */
  | { kind: 'cut'; times: number; spare?: Party };

/** An effect on matching packets. A packet that waits keeps all behind it waiting, as in TCP. */
export class Rule {
  /** How many packets it has struck. Those that only wait behind one do not count. */
  hits = 0;
  /** The first packet that it strikes. */
  readonly struck: Promise<Packet>;
  private announce: (packet: Packet) => void = () => {};
  private readonly matches: (packet: Packet) => boolean;
  private readonly exemptions: ((packet: Packet) => boolean)[] = [];

  constructor(
    filters: PacketFilters,
    readonly effect: Effect,
    private readonly owner: { changed(): void; remove(rule: Rule): void },
  ) {
    this.matches = matcherOf(filters);
    this.struck = new Promise((resolve) => {
      this.announce = resolve;
    });
  }

  /** From now on, lets these packets through, and goes on striking the rest. */
  release(filters: PacketFilters): void {
    this.exemptions.push(matcherOf(filters));
    this.owner.changed();
  }

  /** Ends the rule. What it held or delayed goes on its way. */
  lift(): void {
    this.owner.remove(this);
  }

  /** @internal */
  appliesTo(packet: Packet): boolean {
    return this.matches(packet) && !this.exemptions.some((exempts) => exempts(packet));
  }

  /** @internal */
  count(packet: Packet): void {
    this.hits++;
    this.announce(packet);
    if (this.effect.kind === 'cut' && this.hits >= this.effect.times) this.lift();
  }
}

/** Remembers matching packets as they reach the proxy, even those that a rule then holds. */
export class Watch {
  readonly seen: Packet[] = [];
  private readonly matches: (packet: Packet) => boolean;
  private readonly waiting = new Set<(packet: Packet) => void>();

  constructor(
    filters: PacketFilters,
    readonly stop: () => void,
  ) {
    this.matches = matcherOf(filters);
  }

  /** The first such packet since the watch began, whether it has come already or is still to come. */
  first(filter: PacketFilter = {}): Promise<Packet> {
    const wanted = matcherOf(filter);
    return new Promise((resolve) => {
      const offer = (packet: Packet): void => {
        if (!wanted(packet)) return;
        this.waiting.delete(offer);
        resolve(packet);
      };
      this.waiting.add(offer);
      for (const packet of this.seen) offer(packet);
    });
  }

  /** @internal */
  observe(packet: Packet): void {
    if (!this.matches(packet)) return;
    this.seen.push(packet);
    for (const offer of this.waiting) offer(packet);
  }
}
