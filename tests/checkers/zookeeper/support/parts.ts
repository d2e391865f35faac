import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Judging } from '../../../../runs/judging.js';
import { plan, settle } from '../../../../runs/plan.js';
import { scratchFolder } from '../../../support/cli.js';

const PLAN = { ...plan(settle({ runtime: 'simulation', workload: 'lock', seed: 1 })), subject: { name: 'a model' } };

/** Judges events as a long run is judged, with a part ending at every quiet point. `held` are the calls in memory after each. */
export async function judgedInParts(events, { isStored = false, plan = PLAN, checkers = [] } = {}) {
  const folder = isStored ? scratchFolder() : undefined;
  if (folder)
    writeFileSync(join(folder, 'history.jsonl'), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  const held = [];
  const onPart = () => held.push(judging.builder.history.calls.length);
  const judging = new Judging(plan, { folder, checkers, leastPart: { ms: 100, events: 200 }, onPart });
  for (const event of events) judging.add(event);
  const { result, history } = await judging.finish();
  return { ...result, history, held };
}
