import type { Fault, FaultContext, Nemesis } from '../../harness/nemesis.js';
import { duration } from '../../history/format.js';
import type { NodeId } from '../../history/ids.js';
import { planDuration } from '../../nemesis/aim.js';
import { CONTROLLER, DAEMON_ROLES, type Daemon } from './model.js';
import type { OpenSafRun } from './replicas.js';

interface Victim {
  node: NodeId;
  daemon: Daemon;
}

function victimsOf({ nodes, random, turn }: FaultContext): Victim[] {
  const backEnd: Victim = { node: CONTROLLER, daemon: 'osafimmpbed' };
  const others = nodes.map((node): Victim => ({ node, daemon: 'osafimmnd' }));
  others.push({ node: CONTROLLER, daemon: 'osafimmd' });
  // Every write waits for the back end, so it has every other turn, and a short run has one.
  return turn % 2 === 0 ? [backEnd, ...random.shuffled(others)] : random.shuffled(others);
}

const describe = ({ node, daemon }: Victim): string => `the ${DAEMON_ROLES[daemon]} (${daemon}) of node ${node}`;

export const pauseDaemon: Nemesis<Fault & { pauses: (Victim & { ms: number })[] }, OpenSafRun> = {
  name: 'pause-daemon',
  summary: 'for OpenSAF: freezes one or two daemons, each for a time of its own: replicas, the director, the back end',
  needs: ['imm'],
  onlyByName: true,
  plan(context) {
    const { random } = context;
    const durationMs = planDuration(context);
    const pauses = victimsOf(context)
      .slice(0, random.integer(1, 2))
      .map((victim, at) => ({ ...victim, ms: at === 0 ? durationMs : random.integer(durationMs / 10, durationMs) }));
    return { pauses, durationMs };
  },
  async strike({ pauses }, { clients }) {
    const client = clients.make('nemesis');
    const stopped = await Promise.all(pauses.map(({ node, daemon, ms }) => client.pause(node, daemon, ms)));
    const struck = pauses.filter((_, at) => stopped[at]);
    return {
      nodes: [...new Set(struck.map(({ node }) => node))],
      async heal() {
        await Promise.all(pauses.map(({ node, daemon }) => client.signal(node, daemon, 'resume')));
        const evidence = struck.map((pause) => `${describe(pause)} was stopped for up to ${duration(pause.ms)}`);
        return { landed: struck.length > 0, evidence: evidence.join(', and ') || 'no such daemon was running' };
      },
    };
  },
};

export const killDaemon: Nemesis<Fault & Victim, OpenSafRun> = {
  name: 'kill-daemon',
  summary: 'for OpenSAF: ends a replica, the director or the back end with kill -9',
  needs: ['imm'],
  onlyByName: true,
  // It is started again at once, so this is the time that it has to catch up.
  plan: (context) => ({ ...(victimsOf(context)[0] as Victim), durationMs: Math.round(planDuration(context) / 2) }),
  async strike(victim, { clients }) {
    const landed = await clients.make('nemesis').signal(victim.node, victim.daemon, 'kill');
    const evidence = `${describe(victim)} ${landed ? 'got SIGKILL' : 'was not running'}`;
    return { nodes: landed ? [victim.node] : [], heal: async () => ({ landed, evidence }) };
  },
};
