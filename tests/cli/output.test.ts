import { expect, test } from 'vitest';
import { plain } from '../../cli/output.js';

test('no control character but a tab reaches the terminal', () => {
  expect(plain('é\t\n\x1b[2J\x7f\x9b2J')).toBe('é\t\\n\\u001b[2J\\u007f\\u009b2J');
});
