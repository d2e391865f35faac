import type { Nemesis } from '../harness/nemesis.js';
import type { FileDamage } from '../harness/runtime.js';
import type { FileRole } from '../history/notes.js';
import { planAccident, strikeData } from './accident.js';
import type { Outage } from './outage.js';

/** The files are not known when it is planned, so it says which one and where in it by fractions. */
export interface Corruption extends Outage {
  role: FileRole;
  how: FileDamage['kind'];
  /** Among the files of that role, in order of their names. */
  which: number;
  where: number;
  /** For `flip`. */
  bit: number;
  /** For `zero`: up to a page of a disk. */
  length: number;
}

function damageOf({ how: kind, where, bit, length }: Corruption, fileLength: number): FileDamage {
  const at = Math.floor(where * fileLength);
  if (kind === 'flip') return { kind, at, bit };
  if (kind === 'zero') return { kind, at, length };
  return kind === 'cut' ? { kind, at } : { kind };
}

export const corrupt: Nemesis<Corruption> = {
  name: 'corrupt',
  summary: 'flips a bit in, zeroes part of, cuts or removes a log, a snapshot or an epoch file of one stopped node',
  onlyByName: true,
  strikesAlone: true,
  plan(context) {
    const { random } = context;
    return {
      ...planAccident(context),
      role: random.pick(['log', 'log', 'snapshot', 'epoch'] as const),
      how: random.pick(['flip', 'flip', 'zero', 'cut', 'remove'] as const),
      which: random.fraction(),
      where: random.fraction(),
      bit: random.integer(0, 7),
      length: random.magnitude(4, 4096),
    };
  },
  strike: (fault, run) =>
    strikeData(fault.aim, run, async (node) => {
      const { data } = run.cluster;
      const all = (await data.list(node)).filter(({ role, length }) => role && length > 0);
      // A young node may have no snapshot yet.
      const files = all.some(({ role }) => role === fault.role) ? all.filter(({ role }) => role === fault.role) : all;
      const file = files[Math.floor(fault.which * files.length)];
      return file && data.damage(node, file, damageOf(fault, file.length));
    }),
};
