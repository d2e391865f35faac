import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';

const assignmentsIn = (file) =>
  Object.fromEntries(
    [...readFileSync(file, 'utf8').matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  );

/**
 * Runs one job of a GitHub workflow in a project that is already installed: its commands as they are written, and
 * copies to and from the folder `artifacts` in place of the two actions that do that.
 */
export async function runJob(workflowFile, job, { cwd, env, scratch, artifacts, expressions = {} }) {
  const workflow = parse(readFileSync(workflowFile, 'utf8'));
  const temp = mkdtempSync(join(scratch, 'runner-'));
  const known = { 'runner.temp': temp, 'github.run_attempt': 1, ...expressions };
  const expand = (text) =>
    text.replace(/\$\{\{ (.*?) \}\}/g, (_, expression) => {
      if (!(expression in known)) throw new Error(`The test gives no value for ${expression}`);
      return known[expression];
    });
  const names = ['GITHUB_OUTPUT', 'GITHUB_ENV', 'GITHUB_STEP_SUMMARY'];
  const files = Object.fromEntries(names.map((name) => [name, join(temp, name)]));
  for (const file of Object.values(files)) writeFileSync(file, '');

  for (const step of workflow.jobs[job].steps) {
    if (step.uses?.startsWith('actions/upload-artifact')) {
      await execa('mv', [step.with.path, join(temp, 'upload')], { cwd });
      cpSync(join(temp, 'upload'), artifacts, { recursive: true });
    } else if (step.uses?.startsWith('actions/download-artifact')) {
      cpSync(artifacts, expand(step.with.path), { recursive: true });
    } else if (step.run && step.run !== 'npm ci' && !step.if?.includes('github-hosted')) {
      const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]));
      await execa('bash', ['-e', ...(step.shell ? ['-o', 'pipefail'] : []), '-c', step.run], {
        cwd,
        extendEnv: false,
        env: { ...env, ...workflow.env, ...files, RUNNER_TEMP: temp, ...assignmentsIn(files.GITHUB_ENV), ...own },
      });
    }
  }
  return { outputs: assignmentsIn(files.GITHUB_OUTPUT), summary: readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8') };
}
