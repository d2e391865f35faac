// The kinds of security that a zoo.cfg can switch on.

import type { Settings } from '../../../harness/target.js';

/** Each with the `key=value` lines that switch it on, and the first release that has it. */
export const FEATURES = {
  'client TLS': { lines: /^(secureClientPort=|client\.portUnification=true$)/i, since: '3.5.5' },
  'quorum TLS': { lines: /^(sslQuorum|portUnification)=true$/i, since: '3.5.5' },
  'client SASL': {
    lines: /^(authProvider\.\w+=.*SASLAuthenticationProvider|sessionRequireClientSASLAuth=true)$/i,
    since: '3.4.0',
  },
  'quorum SASL': { lines: /^quorum\.auth\.\w+Sasl=true$/i, since: '3.4.10' },
  'required SASL logins': { lines: /^sessionRequireClientSASLAuth=true$/i, since: '3.6.0' },
  'enforced authentication': { lines: /^enforce\.auth\.enabled=true$/i, since: '3.7.0' },
  'local sessions': { lines: /^localSessionsEnabled=true$/i, since: '3.5.0' },
};

export type Feature = keyof typeof FEATURES;

/** Those that any of these settings switch on. */
export function featuresIn(...all: Settings[]): Feature[] {
  const lines = all.flatMap((settings) => Object.entries(settings).map(([key, value]) => `${key}=${value.trim()}`));
  return (Object.keys(FEATURES) as Feature[]).filter((name) => lines.some((line) => FEATURES[name].lines.test(line)));
}
