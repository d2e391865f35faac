// A certificate authority that lasts for one run. Its own key is never written anywhere.

// The library needs this before it loads.
import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

/** In PEM. */
export interface Identity {
  key: string;
  cert: string;
}

export interface Certificates {
  ca: string;
  node: Identity;
  client: Identity;
}

const ALGORITHMS = {
  ec: { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  rsa: { name: 'RSASSA-PKCS1-v1_5', modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' },
};

/** Well past the longest run, and the largest step of a clock. */
const VALID_DAYS = 30;
const DAY_MS = 86_400_000;
const AUTHORITY = 'CN=zooquake throwaway authority';

/** The nodes share one certificate, which is good for loopback and for these host names. */
export async function issueCertificates(hosts: string[], kind: keyof typeof ALGORITHMS): Promise<Certificates> {
  const signingAlgorithm = ALGORITHMS[kind];
  const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const authority = await newKeys();
  const sign = async (subject: string, { publicKey }: webcrypto.CryptoKeyPair, extensions: x509.Extension[]) => {
    const [notBefore, notAfter] = [-1, 1].map((side) => new Date(Date.now() + side * VALID_DAYS * DAY_MS));
    const signer = { issuer: AUTHORITY, signingKey: authority.privateKey, signingAlgorithm };
    const made = await x509.X509CertificateGenerator.create({
      ...signer,
      subject,
      publicKey,
      notBefore,
      notAfter,
      extensions,
    });
    return `${made.toString('pem')}\n`;
  };
  const identity = async (subject: string): Promise<Identity> => {
    const keys = await newKeys();
    const names = new x509.SubjectAlternativeNameExtension([
      { type: 'ip', value: '127.0.0.1' },
      ...['localhost', ...hosts].map((value) => ({ type: 'dns' as const, value })),
    ]);
    const key = `${KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' })}`;
    return { key, cert: await sign(subject, keys, [names]) };
  };
  return {
    ca: await sign(AUTHORITY, authority, [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    node: await identity('CN=zooquake node'),
    client: await identity('CN=zooquake client'),
  };
}
