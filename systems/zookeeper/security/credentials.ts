// A user's own certificates and logins, for an ensemble that is already running. No error quotes what their files hold.

import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Address } from '../../../harness/env.js';
import type { Entry } from '../../../harness/net.js';
import type { Access, Settings } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import { tlsEntry } from '../../../runtimes/tls.js';
import { formatAddress } from '../connect/connect-string.js';
import { type Identity, withLogin } from './login.js';

/** Files, since a command line is visible to every user of the machine. */
export interface CredentialFiles {
  /** The authorities that vouch for the servers, in PEM. It turns TLS on. */
  tlsCa?: string;
  /** The client's certificate in PEM, with its key unless `tlsKey` has that. */
  tlsCert?: string;
  tlsKey?: string;
  /** Lines like `digest:user:password` or `sasl:user:password`. */
  authFile?: string;
}

const MOST_BYTES = 2 ** 22;
const FROM_KEY_STORE =
  'Give it in PEM. `openssl pkcs12 -in STORE.p12 -nodes` prints a key store so, and `keytool -importkeystore` makes a .p12 of a .jks.';
/** What a server that goes away looks like, which says nothing of our credentials. */
const LOST_CONNECTION = /^(ECONNRESET|EPIPE|ERR_STREAM_|ERR_SSL_UNEXPECTED_EOF)/;

function read(file: string, nextStep: string): string {
  try {
    if (statSync(file).size > MOST_BYTES) throw new Error('it is larger than 4 MB');
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}`, nextStep);
  }
}

function identitiesIn(file: string): Identity[] {
  const nextStep = 'Give a file with lines like digest:user:password or sasl:user:password.';
  return read(file, nextStep)
    .split(/\r\n?|\n/)
    .flatMap((line, at) => {
      const [, scheme = '', credentials] = /^(\w+):(\P{Cc}+)$/u.exec(line.trim()) ?? [];
      const where = `Line ${at + 1} of ${file}`;
      if (/^(kerberos|gssapi|krb5)$/i.test(scheme)) {
        throw new InputError(`${where} asks for Kerberos, which zooquake cannot use.`, nextStep);
      }
      if (credentials && (scheme !== 'sasl' || credentials.includes(':'))) return [{ scheme, credentials }];
      if (line.trim() === '') return [];
      throw new InputError(`${where} is not an identity in UTF-8.`, nextStep);
    });
}

function readPem(file: string, what: string, parse: (text: string) => unknown): string {
  const text = read(file, FROM_KEY_STORE);
  try {
    parse(text);
    return text;
  } catch {
    if (!text.includes('ENCRYPTED')) throw new InputError(`${file} holds no ${what} in PEM.`, FROM_KEY_STORE);
    throw new InputError(
      `The key in ${file} is encrypted.`,
      'Give what `openssl pkey -in FILE` prints, in a file of yours alone.',
    );
  }
}

function contextOf({ tlsCa, tlsCert, tlsKey = tlsCert }: CredentialFiles): SecureContext | undefined {
  if (tlsKey !== undefined && (tlsCert === undefined || tlsCa === undefined)) {
    const missing = tlsCert === undefined ? '--tls-cert' : '--tls-ca, by which the servers are verified';
    throw new InputError(`A client's key needs ${missing}.`, 'Add it.');
  }
  if (tlsCa === undefined) return undefined;
  const certificateIn = (file: string): string => readPem(file, 'certificate', (text) => new X509Certificate(text));
  const ca = certificateIn(tlsCa);
  if (tlsCert === undefined || tlsKey === undefined) return createSecureContext({ ca });
  const [cert, key] = [certificateIn(tlsCert), readPem(tlsKey, 'private key', createPrivateKey)];
  if (new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) return createSecureContext({ ca, cert, key });
  throw new InputError(`The key in ${tlsKey} is not that of the first certificate in ${tlsCert}.`, 'Give a pair.');
}

export class Credentials implements Access {
  private readonly secureContext?: SecureContext;
  private readonly identities: Identity[];

  constructor(files: CredentialFiles = {}, identities: readonly Identity[] = []) {
    this.secureContext = contextOf(files);
    this.identities = [...(files.authFile === undefined ? [] : identitiesIn(files.authFile)), ...identities];
  }

  /** `onRefusal` hears when one side turns the other down, which no further try would change. */
  entryTo(address: Address, _?: Settings, onRefusal?: (refusal: InputError) => void): Entry {
    const { secureContext, identities } = this;
    const { host } = address;
    const refuse = (cause: string, nextStep: string): void => onRefusal?.(new InputError(cause, nextStep));
    const onTlsError = ({ code = '', reason, message }: NodeJS.ErrnoException & { reason?: string }): void => {
      if (LOST_CONNECTION.test(code)) return;
      refuse(
        `TLS with ${formatAddress(address)} failed: ${reason ?? message}.`,
        'Check --tls-ca and --tls-cert, and name each server as its certificate does.',
      );
    };
    const onLoginError = (reason: string): void =>
      refuse(`The login to ${formatAddress(address)} failed: ${reason}.`, 'Check the lines of --auth-file.');
    const encrypt =
      secureContext && tlsEntry({ secureContext, host, servername: isIP(host) ? undefined : host }, onTlsError);
    return (socket) => withLogin(encrypt?.(socket) ?? socket, identities, onLoginError);
  }
}
