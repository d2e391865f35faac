import type { PacketRule, PacketWatch } from '../../harness/net.js';
import { matcherOf, type Packet, type PacketFilter, type PacketFilters } from '../../harness/packets.js';
import type { Party } from '../../history/notes.js';

export type Effect = { kind: 'hold' } | { kind: 'delay'; ms: number } | { kind: 'cut'; times: number; spare?: Party };

export class Rule implements PacketRule {
  /** Packets that only wait behind a struck one do not count. */
  hits = 0;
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

  release(filters: PacketFilters): void {
    this.exemptions.push(matcherOf(filters));
    this.owner.changed();
  }

  lift(): void {
    this.owner.remove(this);
  }

  appliesTo(packet: Packet): boolean {
    return this.matches(packet) && !this.exemptions.some((exempts) => exempts(packet));
  }

  count(packet: Packet): void {
    this.hits++;
    this.announce(packet);
    if (this.effect.kind === 'cut' && this.hits >= this.effect.times) this.lift();
  }
}

export class Watch implements PacketWatch {
  readonly seen: Packet[] = [];
  private readonly matches: (packet: Packet) => boolean;
  private readonly waiting = new Set<(packet: Packet) => void>();

  constructor(
    filters: PacketFilters,
    readonly stop: () => void,
  ) {
    this.matches = matcherOf(filters);
  }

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

  observe(packet: Packet): void {
    if (!this.matches(packet)) return;
    this.seen.push(packet);
    for (const offer of this.waiting) offer(packet);
  }
}
