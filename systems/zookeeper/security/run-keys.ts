// The throwaway certificates and logins of one run, which stand in for the user's own.

import { randomBytes } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import { type Address, LOOPBACK } from '../../../harness/env.js';
import type { Entry, Interception } from '../../../harness/net.js';
import type { Access, Launch, NodeLayout, Settings, Target } from '../../../harness/target.js';
import { NotApplicable } from '../../../history/input-error.js';
import { nameOf } from '../../../runtimes/namespace/hosts.js';
import { tlsEntry, tlsInterception } from '../../../runtimes/tls.js';
import { within } from '../targets/releases.js';
import { type Certificates, issueCertificates } from './authority.js';
import { FEATURES, featuresIn } from './features.js';
import { type Identity, withLogin } from './login.js';

/** Voters, observers and spares. */
const MOST_NODES = 14;
const USER = 'zooquake';
const LOGIN_MODULE = 'org.apache.zookeeper.server.auth.DigestLoginModule required';

export class RunKeys implements Access {
  readonly intercept?: Interception;
  private readonly password = randomBytes(12).toString('hex');
  private readonly asClient: SecureContext;

  /** `properties` are the keys that the nodes get as JVM arguments. */
  private constructor(
    private readonly certificates: Certificates,
    private readonly properties: Settings,
    hasQuorumTls: boolean,
  ) {
    const { ca, node, client } = certificates;
    this.asClient = createSecureContext({ ca, ...client });
    if (hasQuorumTls) this.intercept = tlsInterception({ ca, ...node });
  }

  /** `stages` are all the settings that nodes will have in the run. */
  static async make(stages: Settings[], properties: Settings): Promise<RunKeys> {
    const suites = [properties, ...stages].flatMap((each) => [
      each['ssl.ciphersuites'],
      each['ssl.quorum.ciphersuites'],
    ]);
    // Clients connect all the time, and a handshake with RSA costs a server more.
    const kind = suites.some((list) => list?.includes('_RSA_') && !list.includes('_ECDSA_')) ? 'rsa' : 'ec';
    const hosts = Array.from({ length: MOST_NODES }, (_, at) => nameOf(at + 1));
    return new RunKeys(await issueCertificates(hosts, kind), properties, featuresIn(...stages).includes('quorum TLS'));
  }

  entryTo(_: Address, given: Settings): Entry {
    const settings = { ...this.properties, ...given };
    const features = featuresIn(settings);
    const wantsDigest =
      features.includes('enforced authentication') && /\bdigest\b/.test(settings['enforce.auth.schemes'] ?? '');
    const schemes = [...(features.includes('client SASL') ? ['sasl'] : []), ...(wantsDigest ? ['digest'] : [])];
    const identities = schemes.map((scheme): Identity => ({ scheme, credentials: `${USER}:${this.password}` }));
    const encrypt = features.includes('client TLS')
      ? tlsEntry({ secureContext: this.asClient, host: LOOPBACK })
      : undefined;
    return (socket) => withLogin(encrypt?.(socket) ?? socket, identities);
  }

  /** The target with these keys on its nodes. A release ignores the keys that it lacks, so those are refused here. */
  securing(target: Target): Target {
    const { launch, subject } = target;
    return {
      ...target,
      access: this,
      timing: (settings) => {
        const lacking = featuresIn(this.properties, settings).find(
          (name) => !within(subject.version ?? '', FEATURES[name].since),
        );
        if (!lacking) return target.timing(settings);
        throw new NotApplicable(
          `The settings ask for ${lacking}, which ${subject.name} lacks.`,
          `Test ${FEATURES[lacking].since} or later, or leave those settings out.`,
        );
      },
      launch:
        launch &&
        ((layout) => {
          const usual = launch(layout);
          const { files, args } = this.additionsFor(layout);
          return { ...usual, files: { ...usual.files, ...files }, args: [...args, ...usual.args] };
        }),
    };
  }

  /** As system properties, which any key of zoo.cfg or JVM argument of the user's outranks. */
  private additionsFor({ folder, settings, advertised }: NodeLayout): Pick<Launch, 'files' | 'args'> {
    const features = featuresIn({ ...this.properties, ...settings });
    const { ca, node } = this.certificates;
    const files: Launch['files'] = {};
    const properties: Settings = {};
    if (features.includes('client TLS') || features.includes('quorum TLS')) {
      Object.assign(files, { 'keyStore.pem': node.key + node.cert, 'trustStore.pem': ca });
      for (const prefix of ['zookeeper.ssl', 'zookeeper.ssl.quorum']) {
        for (const store of ['keyStore', 'trustStore'])
          properties[`${prefix}.${store}.location`] = `${folder}/${store}.pem`;
      }
    }
    // Nodes with names change their addresses, so their certificate has none, and a dialler is known by its address alone.
    if (advertised) properties['zookeeper.ssl.quorum.clientHostnameVerification'] = 'false';
    // Client TLS works only with these, and installations often give them as JVM arguments, which a file does not show.
    if (features.includes('client TLS')) {
      properties['zookeeper.authProvider.x509'] = 'org.apache.zookeeper.server.auth.X509AuthenticationProvider';
      properties['zookeeper.serverCnxnFactory'] = 'org.apache.zookeeper.server.NettyServerCnxnFactory';
    }
    if (features.includes('client SASL') || features.includes('quorum SASL')) {
      const [accepts, gives] = [`user_${USER}="${this.password}"`, `username="${USER}" password="${this.password}"`];
      const sections = Object.entries({ Server: accepts, QuorumServer: accepts, QuorumLearner: gives });
      files['jaas.conf'] = sections.map(([name, login]) => `${name} { ${LOGIN_MODULE} ${login}; };\n`).join('');
      properties['java.security.auth.login.config'] = `${folder}/jaas.conf`;
      // In that mode, which is the default from 3.9, a server does not take or give logins by DIGEST-MD5.
      properties['zookeeper.fips-mode'] = 'false';
    }
    if (features.includes('required SASL logins'))
      properties['zookeeper.authProvider.sasl'] = 'org.apache.zookeeper.server.auth.SASLAuthenticationProvider';

    return { files, args: Object.entries(properties).map(([key, value]) => `-D${key}=${value}`) };
  }
}
