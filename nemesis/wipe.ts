import type { Nemesis } from '../harness/nemesis.js';
import type { StoredFile } from '../harness/stored-data.js';
import { planAccident, strikeData } from './accident.js';
import type { Outage } from './outage.js';

/** By what is kept. Logs often have a volume of their own, and epochs lie beside the snapshots. */
const LOSSES = {
  nothing: (): boolean => true,
  logs: ({ role }: StoredFile): boolean => role !== 'log',
  snapshots: ({ role }: StoredFile): boolean => role === 'log',
};

export interface Wipe extends Outage {
  keeps: keyof typeof LOSSES;
}

export const wipe: Nemesis<Wipe> = {
  name: 'wipe',
  summary: 'brings a node back with no data, or with its logs or its snapshots alone',
  onlyByName: true,
  strikesAlone: true,
  plan: (context) => ({
    ...planAccident(context),
    keeps: context.random.pick(['nothing', 'nothing', 'logs', 'snapshots'] as const),
  }),
  strike: ({ aim, keeps }, run) => strikeData(aim, run, (node) => run.cluster.data.wipe(node, LOSSES[keeps])),
};
