import { readFileSync } from 'node:fs';
import { basename, isAbsolute, normalize } from 'node:path';
import { z } from 'zod';
import type { Target } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import { planSchema } from '../../../history/plan.js';
import { sha256Of } from '../../../runtimes/cache.js';
import { loadUserModule } from '../../../runtimes/user-module.js';
import { capabilitiesOf, NEWEST_RELEASE } from './releases.js';
import { refuseSecrets } from './setting-rules.js';

const NEXT_STEP = 'Its default export must be a Target: see docs/targets.md.';

const method = z.custom<(input: unknown) => unknown>((value) => typeof value === 'function', 'expected a function');
const positive = z.number().positive();
const port = z.int().min(1).max(65_535);

const targetSchema = z
  .object({
    subject: planSchema.shape.subject.partial({ sha256: true }),
    // The newest release has every capability that there is.
    capabilities: z.array(z.enum(capabilitiesOf(NEWEST_RELEASE))),
    timing: method,
    launch: method,
    probe: method,
    reconfig: z
      .object({ identity: z.object({ scheme: z.string(), credentials: z.string() }), listOf: method })
      .optional(),
  })
  .refine(({ capabilities, reconfig }) => reconfig || !capabilities.includes('reconfig'), {
    path: ['reconfig'],
    message: 'a target with the reconfig capability must have it',
  });

const timingSchema = z.object({
  tickMs: positive,
  initLimit: positive,
  syncLimit: positive,
  minSessionMs: positive,
  maxSessionMs: positive,
});

const staysInFolder = (path: string): boolean => !isAbsolute(path) && normalize(path).split('/')[0] !== '..';

/** Strict, since a mistyped `bindsEveryInterface` must not pass for an absent one. */
const launchSchema = z.strictObject({
  files: z
    .record(z.string(), z.string())
    .refine((files) => Object.keys(files).every(staysInFolder), "paths must stay within the node's folder"),
  command: z.string().min(1),
  args: z.array(z.string()),
  env: z.record(z.string(), z.string().optional()).optional(),
  container: z
    .object({ image: z.string(), mounts: z.array(z.string().refine(isAbsolute, 'must be absolute')) })
    .optional(),
  filePrefixes: z.partialRecord(z.enum(['log', 'snapshot', 'epoch']), z.array(z.string())).optional(),
  bindsEveryInterface: z.boolean().optional(),
  redirects: z.array(z.object({ port, to: z.object({ host: z.ipv4(), port }) })).optional(),
  clockOffsetMs: z.number().optional(),
});

const roleSchema = z.enum(['leader', 'follower', 'observer', 'standalone', 'none']);

/** A user's own Target. No compiler has checked it, so all that it gives is checked here, and its mistakes are named. */
export async function loadUserTarget(file: string): Promise<Target> {
  const checked = <Value>(what: string, schema: z.ZodType<Value>, value: unknown): Value => {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    throw new InputError(`${file}: ${[what, ...(issue?.path ?? [])].join('.')}: ${issue?.message}`, NEXT_STEP);
  };
  const exported = await loadUserModule(file);
  const target = checked('default', targetSchema, exported);

  const blame = (name: string, error: unknown): never => {
    if (error instanceof InputError) throw error;
    throw new InputError(`${file}: ${name}() failed: ${String(error).split('\n')[0]}`, 'Mend the file.');
  };
  const call = (name: 'timing' | 'launch' | 'probe', input: unknown): unknown => {
    try {
      return target[name].call(exported, input);
    } catch (error) {
      return blame(name, error);
    }
  };

  return {
    subject: {
      ...target.subject,
      sha256: { [basename(file)]: sha256Of(readFileSync(file)), ...target.subject.sha256 },
    },
    capabilities: target.capabilities,
    timing(settings) {
      refuseSecrets(settings);
      return checked('timing()', timingSchema, call('timing', settings));
    },
    launch: (layout) => checked('launch()', launchSchema, call('launch', layout)),
    reconfig: target.reconfig && (exported as Target).reconfig,
    async probe(ask) {
      const role = await Promise.resolve(call('probe', ask)).catch((error: unknown) => blame('probe', error));
      return checked('probe()', roleSchema, role);
    },
  };
}
