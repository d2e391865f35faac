import { MAX_REQUEST_LENGTH } from '../../../protocol/codes.js';
import { FrameSplitter } from '../../../protocol/frames.js';
import { decode } from '../../../protocol/jute.js';
import { connectRequestCodec } from '../../../protocol/records.js';
import { Channel } from '../channel.js';
import type { Context } from '../context.js';
import type { Address, Socket } from '../host.js';
import { answerCommand, type Service } from './commands.js';
import type { Connection, Line } from './connection.js';
import type { Gateway } from './gateway.js';

const GREETING_LIMIT_MS = 10_000;

/** Takes in connections, and tells a four-letter command from a session's handshake. */
export class ClientPort {
  private service: Service | undefined;
  private readonly channels = new Set<Channel>();
  private readonly countByAddress = new Map<string, number>();

  constructor(private readonly context: Context) {}

  get gateway(): Gateway | undefined {
    return this.service?.gateway;
  }

  serve(service: Service): void {
    this.service = service;
  }

  /** Sends every client away, to find a server that has a leader. */
  stopServing(): void {
    this.service = undefined;
    for (const channel of this.channels) channel.end('the server has stopped serving');
  }

  accept(socket: Socket, { host: address, port }: Address): void {
    const { host, config } = this.context;
    const limit = config.maxConnectionsPerAddress;
    if (limit > 0 && (this.countByAddress.get(address) ?? 0) >= limit) {
      host.log(`Refusing a connection from ${address}, which already has ${limit} (maxClientCnxns).`);
      socket.reset();
      return;
    }
    const frames = new FrameSplitter(MAX_REQUEST_LENGTH);
    let connection: Connection | undefined;
    const cancelLimit = host.after(GREETING_LIMIT_MS, () => channel.reset('it sent no handshake'));
    const channel: Channel = new Channel(host, socket, {
      data: (bytes) => {
        frames.push(bytes);
        if (!connection) {
          connection = this.greet({ channel, frames, address, port });
          if (!connection) return;
          cancelLimit();
        }
        this.gateway?.hear(connection);
        connection.parse();
      },
      drained: () => channel.guard(() => connection?.parse()),
      closed: () => {
        cancelLimit();
        this.channels.delete(channel);
        this.count(address, -1);
        if (connection) this.gateway?.disconnected(connection);
      },
    });
    this.channels.add(channel);
    this.count(address, 1);
  }

  private count(address: string, change: number): void {
    const count = (this.countByAddress.get(address) ?? 0) + change;
    if (count > 0) this.countByAddress.set(address, count);
    else this.countByAddress.delete(address);
  }

  private greet(line: Line): Connection | undefined {
    const { channel, frames } = line;
    const opening = frames.queue.peekInt(0);
    if (opening === undefined) return undefined;
    const word = String.fromCharCode(...[24, 16, 8, 0].map((shift) => (opening >> shift) & 0xff));
    if (/^[a-z]{4}$/.test(word)) {
      channel.output().raw(Buffer.from(answerCommand(word, this.context.config, this.service)));
      channel.end('its command was answered');
      return undefined;
    }
    const frame = frames.next();
    if (!frame) return undefined;
    const connection = this.gateway?.connect(line, decode(connectRequestCodec, frame));
    if (!connection) channel.end('this server cannot serve it now');
    return connection;
  }
}
