// The client's side of SASL's DIGEST-MD5 (RFC 2831), with authentication alone, as ZooKeeper uses it.
import { createHash, randomBytes } from 'node:crypto';

/** ZooKeeper's protocol and server name, which are the same on every server. */
const URI = 'zookeeper/zk-sasl-md5';

const md5 = (...parts: (Buffer | string)[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest();
const hex = (text: string): string => md5(text).toString('hex');
/** The RFC hashes text as Latin-1 wherever that can hold it. */
const hashed = (text: string): Buffer => Buffer.from(text, /[\u0100-\uffff]/.test(text) ? 'utf8' : 'latin1');
const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;

/** Gives the response to a server's challenge, and what a server that knows the password says to that. */
export function answerChallenge(
  challenge: string,
  { user, password }: { user: string; password: string },
  { uri = URI, cnonce = randomBytes(18).toString('base64') } = {},
): { response: string; proof: string } {
  const [realm = '', nonce = ''] = ['realm', 'nonce'].map(
    (name) => new RegExp(`\\b${name}="([^"]*)"`).exec(challenge)?.[1],
  );
  const secret = md5(hashed(user), ':', hashed(realm), ':', hashed(password));
  const session = md5(secret, `:${nonce}:${cnonce}`).toString('hex');
  const digest = (method: string): string =>
    hex(`${session}:${nonce}:00000001:${cnonce}:auth:${hex(`${method}:${uri}`)}`);
  const texts = Object.entries({ username: user, realm, nonce, cnonce, 'digest-uri': uri });
  const fields = texts.map(([name, text]) => `${name}=${quoted(text)}`);
  return {
    response: ['charset=utf-8', ...fields, 'nc=00000001', 'qop=auth', `response=${digest('AUTHENTICATE')}`].join(','),
    proof: `rspauth=${digest('')}`,
  };
}
