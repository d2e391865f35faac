import type { Settings } from '../../../harness/target.js';
import { featuresIn } from '../security/features.js';
import { within } from './releases.js';
import { propertiesIn } from './setting-rules.js';

const NETTY_4_PARTS = [
  ...['buffer', 'codec', 'common', 'handler', 'resolver', 'transport'],
  ...['transport-classes-epoll', 'transport-native-unix-common'],
];

/** Even the quorum's TLS uses it, to tell a handshake from plain bytes. In 3.9, a SASL login loads its classes too. */
export function wantsNetty(settings: Settings, jvmArgs: string[]): boolean {
  if (featuresIn(settings, propertiesIn(jvmArgs)).some((feature) => /TLS|SASL/.test(feature))) return true;
  return [settings.serverCnxnFactory ?? '', ...jvmArgs].some((text) => text.includes('NettyServerCnxnFactory'));
}

/** What Maven must fetch beside a release for its NettyServerCnxnFactory, which came with 3.4. */
export function nettyFor(release: string): string[] {
  if (within(release, '3.5.5')) return NETTY_4_PARTS.map((part) => `io.netty:netty-${part}:4.1.119.Final`);
  return within(release, '3.4.0') ? ['io.netty:netty:3.10.6.Final'] : [];
}
