// The four-letter commands, in the words that tools written for ZooKeeper look for.
import { hex } from '../hex.js';
import type { Gateway } from './gateway.js';

/** Tools read the release from this to learn which requests they may send. */
const VERSION = '3.9.0-zooquake';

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
  return [
    `Received: ${gateway.packets.received}`,
    `Sent: ${gateway.packets.sent}`,
    `Connections: ${gateway.connections.size}`,
    `Outstanding: ${outstanding(gateway)}`,
    `Zxid: ${hex(gateway.database.zxid)}`,
    `Mode: ${mode}`,
    `Node count: ${gateway.database.nodes.size}`,
  ];
}

function monitor({ gateway, mode, metrics }: Service): string[] {
  const { database } = gateway;
  return Object.entries({
    version: VERSION,
    server_state: mode,
    packets_received: gateway.packets.received,
    packets_sent: gateway.packets.sent,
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

const REPORTS: Record<string, (service: Service) => string[]> = {
  srvr: (service) => [`Zookeeper version: ${VERSION}`, ...summary(service)],
  stat: (service) => [
    `Zookeeper version: ${VERSION}`,
    'Clients:',
    ...[...service.gateway.connections.values()].map(({ line, queued }) => ` /${line.address}(queued=${queued})`),
    '',
    ...summary(service),
  ],
  mntr: monitor,
};

export function answerCommand(command: string, allowed: string[], service: Service | undefined): string {
  if (command !== 'srvr' && !allowed.includes('*') && !allowed.includes(command)) {
    return `${command} is not executed because it is not in the whitelist.\n`;
  }
  if (command === 'ruok') return 'imok';
  const report = REPORTS[command];
  if (!report) return `${command} is not implemented. This server answers ruok, srvr, stat and mntr.\n`;
  if (!service) return 'This ZooKeeper instance is not currently serving requests\n';
  return `${report(service).join('\n')}\n`;
}
