import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { digestOf, writeRecord } from '../../results/campaigns/record.js';
import { createRunFolder, storeReport, writeResult } from '../../results/store.js';
import { scratchFolder } from '../support/cli.js';
import { planWith, resultWith } from './scripted-run.js';

/** A finished run, whose report is a page with this title. */
export function storeRun(store, { plan = {}, result = {}, title = 'A report', bytes = 0 } = {}) {
  const folder = createRunFolder(store, planWith(plan));
  writeFileSync(join(folder, 'history.jsonl'), ' '.repeat(bytes));
  if (result) writeResult(folder, resultWith(result));
  storeReport(folder, `<!doctype html><link rel="icon" href="data:,"><title>${title}</title><main></main>`);
  return folder;
}

/**
 * The store of one shard of a night. A job is `[topic, target, status, more]`; `more` may have its `shard`, and the
 * `message` and `hallmark` of its finding, as format 1 had them, and any other field of a finding or its outcome.
 */
export function storeShard(night, jobs, { index = 1, count = 1, campaign = 'nightly', hour = '02' } = {}) {
  const store = scratchFolder();
  const startedAt = `${night}T${hour}:00:00.000Z`;
  const jobOf = ([topic, target, status, { shard = 1, message, hallmark = '', ...more } = {}]) => {
    const name = `${topic} on ${target}`;
    const job = { name, digest: digestOf(night, name), shard, kind: /^BUG/.test(topic) ? 'scenario' : 'test' };
    if (shard !== index) return { ...job, target, topic };
    const run = basename(storeRun(store, { plan: { startedAt }, title: `${night} ${hour} ${topic.slice(0, 8)}` }));
    const { remark = message ?? '', bugs, command = name, ...standing } = more;
    const findings = message
      ? [{ type: 'lost-write', message, hallmark, expected: status === 'expected', run, ...standing }]
      : [];
    const outcome = { status, remark, seconds: 1, run, command, operations: 100, findings, bugs };
    return { ...job, target, topic, outcome };
  };
  mkdirSync(join(store, 'campaigns'));
  const record = { format: 1, campaign, night, shard: { index, count }, startedAt, updatedAt: startedAt };
  const all = jobs.map(jobOf);
  writeRecord(store, { ...record, finished: true, jobs: all, runs: all.flatMap(({ outcome }) => outcome?.run ?? []) });
  return store;
}
