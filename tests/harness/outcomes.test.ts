import { expect, test } from 'vitest';
import { errorName } from '../../protocol/codes.js';
import { classify } from '../../systems/zookeeper/client/outcomes.js';

const WRITES = ['create', 'delete', 'setData', 'setAcl', 'multi', 'close'];

test.each([-101, -103, -108, -110, -111, -8, -6, -102, -114, -119, -120, -125, -127, -13, -14, -123, -112])(
  'a write that the server refuses with %i had no effect',
  (code) => {
    for (const f of WRITES) expect(classify(f, { reply: errorName(code) })).toBe('fail');
  },
);

test.each([-1, -2, -3, -4, -5, -7, -115, -118, -122, -999])('a write answered %i may have taken effect', (code) => {
  for (const f of WRITES) expect(classify(f, { reply: errorName(code) })).toBe('info');
  expect(classify('getData', { reply: errorName(code) })).toBe('fail');
});

test.each([
  ['NotSent', 'fail'],
  ['ConnectionLoss', 'info'],
  ['Timeout', 'info'],
])('a request that ends in %s is %s', (silence, type) => {
  for (const f of [...WRITES, 'connect', 'getData']) expect(classify(f, { silence })).toBe(type);
});
