// A run's first finding as Markdown for an upstream report. It is only printed: nothing is sent anywhere.

import { basename, resolve } from 'node:path';
import { callsOf } from '../checkers/zookeeper/origin/suspect.js';
import { describeCall } from '../checkers/zookeeper/wording.js';
import { distinct } from '../history/collections.js';
import { instant, plural, secondsOf } from '../history/format.js';
import type { History } from '../history/history.js';
import { notesOf } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Plan } from '../history/plan.js';
import type { Anomaly } from '../history/result.js';
import { readPlan } from '../history/run-files.js';
import { withoutHome } from '../results/home-paths.js';
import { readResult } from '../results/store.js';
import { judgeStored } from '../runs/check-run.js';
import { settingsOf } from '../systems/zookeeper/settings.js';

const MOST_LOG_LINES = 25;
const MOST_STEPS = 30;

/** A fence that no text inside it can close. */
function fenced(lines: string[]): string[] {
  const longest = Math.max(2, ...(lines.join('\n').match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return [fence, ...lines, fence];
}

const escaped = (text: string): string => text.replace(/[\\`*_<>[\]|]/g, '\\$&').replace(/\s*\n\s*/g, ' ');

function loadOf({ drive }: Plan): string[] {
  if (drive.kind !== 'test') return [];
  const { workload, schedule: { operations } = {} } = drive;
  if (!operations || operations.length > MOST_STEPS)
    return [`Clients ran the \`${workload}\` workload throughout.`, ''];
  const lines = operations.map(
    ({ atMs, worker, operation }) => `${instant(atMs / 1000)}  client ${worker}: ${JSON.stringify(operation)}`,
  );
  return [`Clients made only these operations of the \`${workload}\` workload:`, '', ...fenced(lines), ''];
}

function stepsOf(history: History, { events }: Anomaly): string[] {
  const seenAt = Math.max(...events);
  const steps = notesOf(history, 'step').map(({ index, value }) => ({ index, at: value.startedAt, text: value.name }));
  const faults = history.faults
    .filter(({ landed }) => landed)
    .map(({ invoked, invokedAt, f, evidence }) => ({ index: invoked, at: invokedAt, text: `${f}: ${evidence}` }));
  return [...steps, ...faults]
    .filter(({ index }) => index <= seenAt || steps.length > 0)
    .sort((a, b) => a.at - b.at)
    .slice(-MOST_STEPS)
    .map(({ at, text }, place) => `${place + 1}. At ${instant(secondsOf(at))}: ${escaped(text)}`);
}

function evidenceOf(history: History, finding: Anomaly): string[] {
  const { evidence } = finding;
  const calls = callsOf(history, finding).map(
    (call) =>
      `${instant(secondsOf(call.invokedAt))}  ${describeCall(call)}: ${call.type === 'ok' ? 'ok' : call.error}${call.zxid ? `, zxid ${call.zxid}` : ''}`,
  );
  if (evidence?.kind === 'log') {
    const error = evidence.lines.findIndex((line) => /\b(ERROR|FATAL)\b/.test(line));
    return evidence.lines.slice(error < 0 ? -MOST_LOG_LINES : error).slice(0, MOST_LOG_LINES);
  }
  const differences = evidence?.kind === 'replicas' ? evidence.differences.slice(0, 3) : [];
  const replicas = differences.flatMap(({ path, replicas }) =>
    replicas.map(
      ({ node, entry }) =>
        `node ${node}  ${path}: ${!entry ? 'missing' : 'error' in entry ? entry.error : JSON.stringify(entry.stat)}`,
    ),
  );
  return [...calls, ...replicas];
}

/** Every absolute path of the machine is cut down to its last name, since its folders may name the user. */
function withoutHomePaths(text: string, folder: string, { target, config, drive }: Plan): string {
  const named = [
    resolve(folder),
    'folder' in target && target.folder,
    'file' in target && target.file,
    config?.file,
    drive.kind === 'scenario' && drive.file,
  ];
  const short = named.reduce<string>((rest, path) => (path ? rest.replaceAll(path, basename(path)) : rest), text);
  // The run may have been made elsewhere, and its logs then name another folder.
  return withoutHome(short.replace(/(?:\/[^\s/]+)+\/(?=nodes\/n\d)/g, ''));
}

export async function ticketFor(folder: string): Promise<string> {
  const plan = readPlan(folder);
  const { history, lacksChecker, result: judged } = await judgeStored(folder);
  const result = lacksChecker ? readResult(folder) : judged;
  const [finding] = result.anomalies;
  if (!finding)
    throw new InputError(`${folder} is ${result.verdict}, so it has no finding to report.`, 'Give an invalid run.');
  const { subject, drive, nodes, observers, jvmArgs } = plan;
  const id = finding.known ?? finding.regressionOf;
  const settings = Object.entries(settingsOf(plan)).map((entry) => entry.join('='));
  const others = distinct(result.anomalies.map(({ type }) => type)).filter((type) => type !== finding.type);
  const sections: Record<string, string[]> = {
    Release: [
      `${escaped(subject.name)}, with ${plural(nodes, 'voter')}${observers ? ` and ${plural(observers, 'observer')}` : ''}.`,
    ],
    Settings: fenced([...settings, ...jvmArgs]),
    Steps: [...loadOf(plan), ...stepsOf(history, finding)],
    Expected: [escaped(finding.guarantee)],
    Got: [finding.message, finding.origin, others.length > 0 && `The run also shows: ${others.join(', ')}.`].flatMap(
      (text) => (text ? [escaped(text)] : []),
    ),
    Evidence: fenced(evidenceOf(history, finding)),
    'To reproduce': fenced([plan.command]),
  };
  const title = drive.kind === 'scenario' ? drive.title : `${finding.type} on ${subject.name}`;
  const standing = id
    ? [
        `This ${finding.known ? 'has the cause' : 'looks like a regression'} of ${id} (${result.bugs?.[id]?.remedy}).`,
        '',
      ]
    : [];
  const lines = [
    `# ${escaped(title)}`,
    '',
    ...standing,
    ...Object.entries(sections).flatMap(([name, body]) => [`## ${name}`, '', ...body, '']),
  ];
  return withoutHomePaths(lines.join('\n').trimEnd(), folder, plan);
}
