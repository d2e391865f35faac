// The four-letter commands, in the words that tools written for ZooKeeper look for.
import type { Config } from '../config.js';
import { hex } from '../hex.js';
import type { Connection } from './connection.js';
import type { Gateway } from './gateway.js';

/**
 * Tools read the release from this to learn which requests they may send. Some refuse a version with no date, and
 * go-zookeeper takes only this spelling of one, which is that of ZooKeeper before 3.6.
 */
const VERSION = '3.9.0-zooquake, built on 01/01/1970 00:00 GMT';

export type Mode = 'standalone' | 'leader' | 'follower';

/** What there is to report while the server serves. */
export interface Service {
  gateway: Gateway;
  mode: Mode;
  metrics(): Record<string, number>;
}

const outstanding = ({ connections }: Gateway): number =>
  [...connections.values()].reduce((sum, { queued }) => sum + queued, 0);

function summary({ gateway, mode }: Service): string[] {
  const { latency, received, sent } = gateway.traffic;
  return [
    `Latency min/avg/max: ${latency.min}/${latency.avg}/${latency.max}`,
    `Received: ${received}`,
    `Sent: ${sent}`,
    `Connections: ${gateway.connections.size}`,
    `Outstanding: ${outstanding(gateway)}`,
    `Zxid: ${hex(gateway.database.zxid)}`,
    `Mode: ${mode}`,
    `Node count: ${gateway.database.nodes.size}`,
  ];
}

function monitor({ gateway, mode, metrics }: Service): string[] {
  const { database, traffic } = gateway;
  return Object.entries({
    version: VERSION,
    server_state: mode,
    avg_latency: traffic.latency.avg,
    max_latency: traffic.latency.max,
    min_latency: traffic.latency.min,
    packets_received: traffic.received,
    packets_sent: traffic.sent,
    num_alive_connections: gateway.connections.size,
    outstanding_requests: outstanding(gateway),
    znode_count: database.nodes.size,
    watch_count: gateway.watches.count,
    ephemerals_count: [...database.ephemerals.values()].reduce((sum, paths) => sum + paths.size, 0),
    approximate_data_size: database.size,
    global_sessions: database.sessions.size,
    ...metrics(),
  }).map(([name, value]) => `zk_${name}\t${value}`);
}

/** The 1 in brackets says that the connection is being read. */
function client({ line, queued, traffic }: Connection, more = ''): string {
  return ` /${line.address}:${line.port}[1](queued=${queued},recved=${traffic.received},sent=${traffic.sent}${more})`;
}

function clientInFull({ context: { host }, database }: Gateway, connection: Connection): string {
  const { sessionId, establishedAt, last, traffic } = connection;
  const session = database.sessions.get(sessionId);
  if (!session) return client(connection);
  const wallTimeOf = (moment: number): number => Math.round(host.wallTime() - host.now() + moment);
  const fields = {
    sid: hex(sessionId),
    lop: last.op,
    est: wallTimeOf(establishedAt),
    to: session.timeoutMs,
    lcxid: hex(BigInt.asUintN(64, BigInt(last.xid))),
    lzxid: hex(BigInt.asUintN(64, last.zxid)),
    lresp: wallTimeOf(last.at),
    llat: Math.floor(last.latencyMs),
    minlat: traffic.latency.min,
    avglat: traffic.latency.avg,
    maxlat: traffic.latency.max,
  };
  return client(connection, `,${assignments(fields).join(',')}`);
}

/** As in ZooKeeper, only a leader lists the sessions, since only it knows that its list is current. */
function dump({ gateway: { database }, mode }: Service): string[] {
  const sessions = [...database.sessions.keys()].map((id) => `\t${hex(id)}`);
  const owners = [...database.ephemerals].filter(([, paths]) => paths.size > 0);
  return [
    'SessionTracker dump:',
    ...(mode === 'follower' ? [] : [`Session Sets (1)/(${sessions.length}):`, ...sessions]),
    'ephemeral nodes dump:',
    `Sessions with Ephemerals (${owners.length}):`,
    ...owners.flatMap(([id, paths]) => [`${hex(id)}:`, ...[...paths].map((path) => `\t${path}`)]),
  ];
}

function configuration({ gateway }: Service): string[] {
  const { config } = gateway.context;
  const { tickMs } = config;
  return assignments({
    clientPort: config.clientPort,
    secureClientPort: -1,
    dataDir: config.dataFolder,
    dataLogDir: config.logFolder,
    tickTime: tickMs,
    maxClientCnxns: config.maxConnectionsPerAddress,
    minSessionTimeout: config.minSessionMs,
    maxSessionTimeout: config.maxSessionMs,
    serverId: config.id,
    ...(!config.isStandalone && { initLimit: config.initLimitMs / tickMs, syncLimit: config.syncLimitMs / tickMs }),
  });
}

function assignments(fields: object): string[] {
  return Object.entries(fields).map((field) => field.join('='));
}

/** What is answered whether or not the server serves. */
const GREETINGS: Record<string, (isServing: boolean) => string> = {
  ruok: () => 'imok',
  isro: (isServing) => (isServing ? 'rw' : 'null'),
  envi: () => `Environment:\nzookeeper.version=${VERSION}\n`,
};

const REPORTS: Record<string, (service: Service) => string[]> = {
  srvr: (service) => [`Zookeeper version: ${VERSION}`, ...summary(service)],
  stat: (service) => [
    `Zookeeper version: ${VERSION}`,
    'Clients:',
    ...[...service.gateway.connections.values()].map((connection) => client(connection)),
    '',
    ...summary(service),
  ],
  mntr: monitor,
  cons: ({ gateway }) => [...[...gateway.connections.values()].map((each) => clientInFull(gateway, each)), ''],
  conf: configuration,
  dump,
};

export function answerCommand(command: string, { allowedCommands }: Config, service: Service | undefined): string {
  if (command !== 'srvr' && !allowedCommands.includes('*') && !allowedCommands.includes(command)) {
    return `${command} is not executed because it is not in the whitelist.\n`;
  }
  const greeting = GREETINGS[command];
  if (greeting) return greeting(service !== undefined);
  const report = REPORTS[command];
  const known = Object.keys({ ...GREETINGS, ...REPORTS }).join(', ');
  if (!report) return `${command} is not implemented. This server answers ${known}.\n`;
  if (!service) return 'This ZooKeeper instance is not currently serving requests\n';
  return `${report(service).join('\n')}\n`;
}
