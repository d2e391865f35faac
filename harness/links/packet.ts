import type { Id } from '../../history/ids.js';
import type { Party, Port } from '../../history/notes.js';
import type { OpcodeName } from '../../protocol/codes.js';
import type { PacketName } from '../../protocol/quorum.js';

export type PacketType =
  /** On the quorum port; SNAPSHOT is a piece of the data that follows SNAP. */
  | PacketName
  | 'SNAPSHOT'
  /** On the election port. */
  | 'HELLO'
  | 'VOTE'
  /** On the client port. */
  | 'CONNECT'
  | 'CONNECTED'
  | 'CALL'
  | 'REPLY'
  | 'EVENT'
  /** On any port: a connection opens or closes, or carries something that we cannot read. */
  | 'OPEN'
  | 'CLOSE'
  | 'BYTES';

export interface PacketContent {
  type: PacketType;
  zxid?: Id;
  session?: Id;
  /** What a PROPOSAL, REQUEST, CALL or REPLY is about. */
  operation?: OpcodeName;
  /** More, for people. */
  detail?: string;
}

/** One direction of a connection. */
export interface Direction {
  from: Party;
  to: Party;
  port: Port;
}

export type Packet = Direction & PacketContent;

type OneOrMore<T> = T | readonly T[];
const FIELDS = ['from', 'to', 'port', 'type', 'zxid', 'session', 'operation'] as const;

/** Matches a packet when every field given does. A list matches any of its items. */
export type PacketFilter = { [Field in (typeof FIELDS)[number]]?: OneOrMore<NonNullable<Packet[Field]>> } & {
  where?(packet: Packet): boolean;
};

/** Matches a packet when any of the filters does. */
export type PacketFilters = OneOrMore<PacketFilter>;

function listOf<T>(value: OneOrMore<T>): readonly T[] {
  return Array.isArray(value) ? value : [value as T];
}

export function matcherOf(filters: PacketFilters): (packet: Packet) => boolean {
  const matchers = listOf(filters).map((filter) => {
    const wanted = FIELDS.flatMap((field) =>
      filter[field] === undefined ? [] : [{ field, values: listOf<unknown>(filter[field]) }],
    );
    return (packet: Packet) =>
      wanted.every(({ field, values }) => values.includes(packet[field])) && (filter.where?.(packet) ?? true);
  });
  return (packet) => matchers.some((matches) => matches(packet));
}

export function describeFilters(filters: PacketFilters): string {
  const describe = (filter: PacketFilter): string => {
    const part = (label: string, value: unknown): string =>
      value === undefined ? '' : ` ${label}${listOf(value).join('/')}`;
    return [
      filter.where ? ' some' : '',
      part('', filter.port),
      part('', filter.type ?? 'packets'),
      part('of ', filter.operation),
      part('with zxid ', filter.zxid),
      part('of session ', filter.session),
      part('from ', filter.from),
      part('to ', filter.to),
    ]
      .join('')
      .trim();
  };
  return listOf(filters).map(describe).join(', ');
}
