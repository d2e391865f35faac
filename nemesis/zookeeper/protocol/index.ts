import type { ZooKeeperNemesis } from '../../../systems/zookeeper/client/clients.js';
import { type Episode, simplifyEpisode } from './episode.js';
import { EpisodeRunner } from './episode-runner.js';
import { planEpisode } from './planner.js';
import { asEpisode } from './stored-plot.js';

export const protocol: ZooKeeperNemesis<Episode> = {
  name: 'protocol',
  summary: 'has nodes leave, fall behind, return and lead, with traps at the packets and file operations of a recovery',
  needs: ['zab-packets', 'disks', 'proxy'],
  // It finds unfixed bugs in every release within minutes, which would drown what a test of other faults looks for.
  onlyByName: true,
  plan: planEpisode,
  simplify: (episode) => simplifyEpisode(asEpisode(episode)),
  strike: (episode, run, load, timeIsUp) => new EpisodeRunner(asEpisode(episode), run, load).play(timeIsUp),
};
