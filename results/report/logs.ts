// Chooses the entries of the servers' logs that a finding shows.

import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { cheapest } from '../../history/collections.js';
import { clip } from '../../history/format.js';
import type { NodeId } from '../../history/ids.js';
import { RUN_FILES } from '../../history/run-files.js';
import { withoutHome } from '../home-paths.js';
import { type Clues, distanceFrom } from './clues.js';
import { continuesEntry, parseLine } from './log-entries.js';

const ENTRIES_OF_A_NODE = 10;
const LONGEST_LINE = 400;
const LONGEST_ENTRY = 100;
const NEAR_SECONDS = 0.25;
const IDS = /\b0x[0-9a-f]+\b/g;
/** Alarms, and what a node does with its state as it catches up. */
const TELLING = /\b(?:ERROR|FATAL|[Ss]napshot\w*|[Tt]runcat\w+|diff|DIFF|TRUNC|SNAP)\b/;
/** The harness's probes open and close connections all the time. */
const CHATTER =
  /Accepted socket connection|Closed socket connection|Processing \w+ command|end of stream|EndOfStream|from old client|Unable to read additional data|[Ee]stablish(?:ed| new) session|Processed session termination|Refusing session request|ZooKeeperServer not running|Server environment:/;

export interface LogEntry {
  node: NodeId;
  seconds: number;
  text: string;
  exception: string[];
  /** It names one of the finding's sessions or zxids. */
  concerned: boolean;
}

export interface FindingLogs {
  entries: LogEntry[];
  /** What the finding's own quotation cut off its last exception. */
  restOfQuote: string[];
}

/** The best entries so far, in bounded memory: a log can be very long. */
class Excerpt {
  restOfQuote: string[] = [];
  private entries: (LogEntry & { cost: number })[] = [];
  private readonly quoted: string[];

  constructor(
    private readonly clues: Clues,
    private readonly node: NodeId,
  ) {
    const { evidence } = clues.finding.anomaly;
    this.quoted = evidence?.kind === 'log' && evidence.node === node ? evidence.lines : [];
  }

  offer(lines: string[], seconds: number, [text = '', ...exception]: string[], ids: string[]): void {
    const quotedFrom =
      this.quoted.length > 0 && lines.length > 1 ? this.quoted.lastIndexOf(withoutHome(lines[0] as string)) : -1;
    if (quotedFrom >= 0) this.restOfQuote = lines.slice(this.quoted.length - quotedFrom).map(withoutHome);

    const concerned = ids.some((id) => this.clues.ids.has(id));
    const { from = 0, to = -Infinity } = this.clues.stretch ?? {};
    const isFar = seconds < from - NEAR_SECONDS || seconds > to + NEAR_SECONDS;
    if (!concerned && (isFar || CHATTER.test(text) || CHATTER.test(exception[0] ?? ''))) return;
    const weight = concerned ? 1000 : TELLING.test(text) ? 30 : 1;
    const cost = (distanceFrom(this.clues, seconds) * (seconds < from || seconds > to ? 30 : 1)) / weight;
    this.entries.push({ node: this.node, seconds, text, exception, concerned, cost });
    if (this.entries.length > 100 * ENTRIES_OF_A_NODE) this.entries = this.cheapest();
  }

  best(): LogEntry[] {
    const shown = (line: string): string => clip(withoutHome(line), LONGEST_LINE);
    return this.cheapest().map((entry) => ({
      ...entry,
      text: shown(entry.text),
      exception: entry.exception.map(shown),
    }));
  }

  private cheapest(): (LogEntry & { cost: number })[] {
    return cheapest(this.entries, ENTRIES_OF_A_NODE, ({ cost }) => cost);
  }
}

async function excerptsOf(file: string, node: NodeId, findings: Clues[]): Promise<Excerpt[]> {
  const excerpts = findings.map((clues) => new Excerpt(clues, node));
  let lines: string[] = [];
  const endEntry = (): void => {
    const parsed = lines.map(parseLine);
    const { seconds = NaN, text = '' } = parsed[0] ?? {};
    const [texts, ids] = [parsed.map((line) => line.text), text.match(IDS) ?? []];
    if (text && !Number.isNaN(seconds)) for (const excerpt of excerpts) excerpt.offer(lines, seconds, texts, ids);
    lines = [];
  };
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    if (!continuesEntry(parseLine(line).text)) endEntry();
    if (lines.length < LONGEST_ENTRY) lines.push(line);
  }
  endEntry();
  return excerpts;
}

/** For each finding, the entries of all nodes that name its sessions or zxids or are nearest in time, in order of time. */
export async function readLogExcerpts(folder: string, nodes: NodeId[], findings: Clues[]): Promise<FindingLogs[]> {
  if (findings.length === 0) return [];
  const byNode: Excerpt[][] = [];
  for (const node of nodes) {
    const file = join(folder, RUN_FILES.nodes, `n${node}`, 'server.log');
    if (existsSync(file)) byNode.push(await excerptsOf(file, node, findings));
  }
  return findings.map((_, at) => {
    const excerpts = byNode.flatMap((each) => each[at] ?? []);
    return {
      entries: excerpts.flatMap((excerpt) => excerpt.best()).sort((a, b) => a.seconds - b.seconds),
      restOfQuote: excerpts.flatMap((excerpt) => excerpt.restOfQuote),
    };
  });
}
