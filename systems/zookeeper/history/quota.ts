// What the `quota` workload records, for its checker.

import type { NodeId } from '../../../history/ids.js';

export interface Usage {
  count: number;
  bytes: number;
}

/** The hard limits of every folder of the `quota` workload. The folder itself counts. */
export const QUOTA_LIMITS: Usage = { count: 3, bytes: 40 };

/** A write under a quota, with what each replica had just before it. No other write to the folder was in flight. */
export interface QuotaWrite {
  folder: string;
  isEnforced: boolean;
  replicas: { node: NodeId; held: Usage; counted: Usage }[];
  adds: Usage;
  isRefused?: boolean;
}
