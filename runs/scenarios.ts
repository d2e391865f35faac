import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { InputError } from '../history/input-error.js';
import { lookUp } from '../history/lookup.js';
import { loadUserModule } from '../runtimes/user-module.js';
import { clientScenarios } from '../scenarios/clients/index.js';
import { scenarios } from '../scenarios/index.js';
import type { Scenario } from '../scenarios/support/scenario.js';

/** A user's own has its file, and a hash of that, which changes when it is edited. */
export type LoadedScenario = Scenario & { file?: string; sha256?: string };

const settings = z.record(z.string(), z.string()).optional();
const method = z.custom((value) => typeof value === 'function', 'expected a function');
const subject = {
  zookeeper: z.string().optional(),
  defect: z.string().optional(),
  client: z.string().optional(),
  settings,
};

// Nothing has checked the types of a user's file.
const scenarioSchema = z.strictObject({
  id: z.string().min(1),
  title: z.string(),
  link: z.string().optional(),
  account: z.string().optional(),
  anomaly: z.string().min(1),
  alsoShowsAs: z.array(z.string()).optional(),
  needs: z.array(z.string()).optional(),
  nodes: z.int().optional(),
  observers: z.int().optional(),
  upgradeTo: z.string().optional(),
  checkers: z.array(z.looseObject({ name: z.string(), check: method })).optional(),
  cameIn: z.array(z.string()).optional(),
  explains: method.optional(),
  settings,
  strict: z.boolean().optional(),
  affected: z.strictObject(subject),
  control: z.strictObject({ ...subject, harmless: z.string().optional() }).optional(),
  fixedIn: z.array(z.string()).optional(),
  run: method,
});

export function namesFile(idOrFile: string): boolean {
  return /[/\\]|\.[cm]?[jt]s$/.test(idOrFile);
}

/** One of the catalog by its id, or a user's own by its path. */
export async function findScenario(idOrFile: string): Promise<LoadedScenario> {
  if (!namesFile(idOrFile)) return lookUp('scenario', idOrFile, [...scenarios, ...clientScenarios], ({ id }) => id);
  const exported = await loadUserModule(idOrFile);
  const [issue] = scenarioSchema.safeParse(exported).error?.issues ?? [];
  if (issue) {
    throw new InputError(
      `${idOrFile} is not a scenario: ${[...issue.path, issue.message].join(': ')}`,
      'It must `export default defineScenario({ ... })`; see docs/scenarios.md.',
    );
  }
  return { ...(exported as Scenario), file: resolve(idOrFile), sha256: hash('sha256', readFileSync(idOrFile)) };
}
