import type { Party, Port } from '../history/notes.js';

/** On any port, a connection opens or closes, or carries something that we cannot read. Each system adds its own. */
export interface PacketTypes {
  any: 'OPEN' | 'CLOSE' | 'BYTES';
}

export type PacketType = PacketTypes[keyof PacketTypes];

/** Each system adds the fields that its decoders read. */
export interface PacketContent {
  type: PacketType;
  /** More, for people. */
  detail?: string;
}

/** One direction of a connection. */
export interface Direction {
  from: Party;
  to: Party;
  port: Port;
  /** Set if a user's program dialled: which copy of it, and which connection this is, counted over all copies. */
  program?: { copy: number; connection: number };
}

/** Only the packets of a user's program keep their `bytes`. */
export type Packet = Direction & PacketContent & { bytes?: Buffer };

/** A packet, and the bytes to pass on for it. */
export interface Piece {
  content: PacketContent;
  bytes: Buffer;
}

/** Turns the next chunk of one direction of a connection into the packets that it completes. */
export type Decoder = (chunk: Buffer) => Piece[];

export type OneOrMore<T> = T | readonly T[];

/** Matches a packet when every field given does. A list matches any of its items. */
export type PacketFilter = { [Field in keyof Packet]?: OneOrMore<NonNullable<Packet[Field]>> } & {
  where?(packet: Packet): boolean;
};

/** Matches a packet when any of the filters does. */
export type PacketFilters = OneOrMore<PacketFilter>;

export function listOf<T>(value: OneOrMore<T>): readonly T[] {
  return Array.isArray(value) ? value : [value as T];
}

export function matcherOf(filters: PacketFilters): (packet: Packet) => boolean {
  const matchers = listOf(filters).map(({ where, ...filter }) => {
    const wanted = Object.entries(filter).flatMap(([field, value]) =>
      value === undefined ? [] : [{ field: field as keyof Packet, values: listOf<unknown>(value) }],
    );
    return (packet: Packet) =>
      wanted.every(({ field, values }) => values.includes(packet[field])) && (where?.(packet) ?? true);
  });
  return (packet) => matchers.some((matches) => matches(packet));
}

export function describeFilters(filters: PacketFilters): string {
  const describe = ({ where, port, type, from, to, ...fields }: PacketFilter): string => {
    const part = (label: string, value: unknown): string =>
      value === undefined ? '' : ` ${label}${listOf(value).join('/')}`;
    return [
      where ? ' some' : '',
      part('', port),
      part('', type ?? 'packets'),
      ...Object.entries(fields).map(([field, value]) => part(`with ${field} `, value)),
      part('from ', from),
      part('to ', to),
    ]
      .join('')
      .trim();
  };
  return listOf(filters).map(describe).join(', ');
}
