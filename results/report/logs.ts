// Chooses the lines of the servers' logs that a finding shows.

import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { cheapest } from '../../history/collections.js';
import { clip } from '../../history/format.js';
import type { NodeId } from '../../history/ids.js';
import { RUN_FILES } from '../../history/run-files.js';
import { type Clues, distanceFrom } from './clues.js';

const LINES_OF_A_NODE = 10;
const LONGEST_LINE = 400;
const NEAR_SECONDS = 0.25;
const STAMPED = /^\[(\d+\.\d+)\] (.*)/s;
const IDS = /\b0x[0-9a-f]+\b/g;
/** Alarms, and what a node does with its state as it catches up. */
const TELLING = /\b(?:ERROR|FATAL|[Ss]napshot\w*|[Tt]runcat\w+|diff|DIFF|TRUNC|SNAP)\b/;
/** The harness's probes open and close connections all the time. */
const CHATTER =
  /Accepted socket connection|Closed socket connection|Processing \w+ command|end of stream|EndOfStream|from old client|Unable to read additional data|[Ee]stablish(?:ed| new) session|Processed session termination|Refusing session request|ZooKeeperServer not running|Server environment:/;
/** Where the store was is of no use to a reader, and not for publishing. */
const WAY_TO_NODES = /(?<=^|[\s=('])\/\S*\/(?=nodes\/n\d+\/)/g;
const STACK_FRAME = /^\s+(?:at |\.\.\. )/;

export interface LogLine {
  node: NodeId;
  seconds: number;
  text: string;
  /** It names one of the finding's sessions or zxids. */
  concerned: boolean;
}

/** The best lines so far, in bounded memory: a log can be very long. */
class Excerpt {
  private lines: (LogLine & { cost: number })[] = [];

  constructor(private readonly clues: Clues) {}

  offer(node: NodeId, seconds: number, text: string, ids: string[]): void {
    const concerned = ids.some((id) => this.clues.ids.has(id));
    const { from = 0, to = -Infinity } = this.clues.stretch ?? {};
    if (!concerned && (seconds < from - NEAR_SECONDS || seconds > to + NEAR_SECONDS || CHATTER.test(text))) return;
    const weight = concerned ? 1000 : TELLING.test(text) ? 30 : 1;
    const cost = (distanceFrom(this.clues, seconds) * (seconds < from || seconds > to ? 30 : 1)) / weight;
    this.lines.push({ node, seconds, text: clip(text.replace(WAY_TO_NODES, ''), LONGEST_LINE), concerned, cost });
    if (this.lines.length > 100 * LINES_OF_A_NODE) this.lines = this.best();
  }

  best(): (LogLine & { cost: number })[] {
    return cheapest(this.lines, LINES_OF_A_NODE, (line) => line.cost);
  }
}

async function excerptsOf(file: string, node: NodeId, findings: Clues[]): Promise<LogLine[][]> {
  const excerpts = findings.map((clues) => new Excerpt(clues));
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    const [, seconds, text] = STAMPED.exec(line) ?? [];
    if (!text || STACK_FRAME.test(text)) continue;
    const ids = text.match(IDS) ?? [];
    for (const excerpt of excerpts) excerpt.offer(node, Number(seconds), text, ids);
  }
  return excerpts.map((excerpt) => excerpt.best());
}

/** For each finding, the lines of all nodes that name its sessions or zxids or are nearest in time, in order of time. */
export async function readLogExcerpts(folder: string, nodes: NodeId[], findings: Clues[]): Promise<LogLine[][]> {
  if (findings.length === 0) return [];
  const byNode: LogLine[][][] = [];
  for (const node of nodes) {
    const file = join(folder, RUN_FILES.nodes, `n${node}`, 'server.log');
    if (existsSync(file)) byNode.push(await excerptsOf(file, node, findings));
  }
  return findings.map((_, at) => byNode.flatMap((lines) => lines[at] ?? []).sort((a, b) => a.seconds - b.seconds));
}
