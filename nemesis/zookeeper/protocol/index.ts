import type { ZooKeeperNemesis } from '../../../systems/zookeeper/client/clients.js';
import { type Episode, planEpisode } from './episode.js';
import { EpisodeRunner } from './episode-runner.js';

export const protocol: ZooKeeperNemesis<Episode> = {
  name: 'protocol',
  summary: 'kills, cuts, holds or stalls a node at a packet or file operation of its recovery, and follows up',
  needs: ['zab-packets', 'disks', 'proxy'],
  // It finds unfixed bugs in every release within minutes, which would drown what a test of other faults looks for.
  onlyByName: true,
  plan: planEpisode,
  simplify(episode) {
    const simpler: Partial<Episode>[] = [
      { sequel: 'none' },
      ...episode.traps.map((trap) => ({ traps: episode.traps.filter((other) => other !== trap) })),
      { bystander: 'stays' },
      { farBehind: false },
      { newEpoch: false },
    ];
    return simpler
      .map((change) => ({ ...episode, ...change }))
      .filter((each) => JSON.stringify(each) !== JSON.stringify(episode));
  },
  strike: (episode, run) => new EpisodeRunner(episode, run).play(),
};
