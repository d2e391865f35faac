import { execaSync } from 'execa';

/** For `describe.skipIf`: a user without the tool sees the tests skipped, and CI fails. */
export function lacks(what, isPresent) {
  if (isPresent) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI must not skip the tests that need it`);
  console.warn(`Skipping the tests that need ${what}.`);
  return true;
}

export async function lacksNamespaces() {
  const { checkNamespaces } = await import('../../runtimes/namespace/hub.js');
  return lacks('user namespaces', await checkNamespaces().catch(() => false));
}

export function lacksCommands(...commands) {
  return commands.some((command) =>
    lacks(command, !execaSync('sh', ['-c', 'command -v "$0"', command], { reject: false }).failed),
  );
}
