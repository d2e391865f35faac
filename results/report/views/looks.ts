import type { Verdict } from '../../../history/result.js';
import type { Look } from '../../html/parts.js';

export const VERDICTS: Record<Verdict, Look> = {
  valid: { sign: '✓', word: 'Valid', tone: 'good' },
  invalid: { sign: '✗', word: 'Invalid', tone: 'bad' },
  unknown: { sign: '?', word: 'Unknown', tone: 'unsure' },
};

export const OUTCOMES: Record<'ok' | 'fail' | 'info', Look> = {
  ok: { sign: '✓', word: 'succeeded', tone: 'good' },
  fail: { sign: '✗', word: 'failed, with no effect', tone: 'plain' },
  info: { sign: '?', word: 'outcome unknown', tone: 'unsure' },
};
