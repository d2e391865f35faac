import { Leader } from '../core/replication/leader.js';
import type { Defect } from './defect.js';

const RESPONSIVE_TICKS = 3;

class ImpatientLeader extends Leader {
  protected override commitPoint(): bigint {
    const patienceMs = RESPONSIVE_TICKS * this.context.config.tickMs;
    const responsive = [...this.followers].filter(
      ({ stage, silentMs }) => stage === 'serving' && silentMs < patienceMs,
    );
    const points = [this.durable, ...responsive.map(({ acknowledged }) => acknowledged)];
    return points.sort((a, b) => (a > b ? -1 : 1))[points.length >> 1] as bigint;
  }
}

export const minorityCommit: Defect = {
  name: 'minority-commit',
  summary: 'the leader commits on a majority of the servers that it has heard from lately',
  parts: { Leader: ImpatientLeader },
};
