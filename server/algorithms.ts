// Pure functions that the core borrows from Node's library.
import { createHash } from 'node:crypto';
import { BlockList, isIP } from 'node:net';

export { crc32 } from 'node:zlib';

export function sha1Base64(bytes: Buffer): string {
  return createHash('sha1').update(bytes).digest('base64');
}

/** A test for `address` or `address/bits`; undefined if the text is neither. */
export function subnetMatcher(subnet: string): ((address: string) => boolean) | undefined {
  const [, base = '', bitsText] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(subnet) ?? [];
  const version = isIP(base);
  const width = version === 4 ? 32 : 128;
  const bits = Number(bitsText ?? width);
  if (version === 0 || bits > width) return undefined;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  return (address) => {
    const list = new BlockList();
    list.addSubnet(base, bits, family);
    return list.check(address, family);
  };
}
