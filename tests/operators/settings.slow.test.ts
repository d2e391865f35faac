// Settings under which a correct ZooKeeper does otherwise than by default.
import { describe, expect, test } from 'vitest';
import { runTest } from '../../runs/run.js';
import { resolveTarget } from '../../systems/zookeeper/targets/resolve.js';
import { ensemble } from '../server/support/fixtures.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';
import { testAt } from '../workloads/connect-support.js';
import { expectValid, expectValidButFor } from '../workloads/support.js';

const target = { kind: 'release', version: '3.9.6' };
const OPTIMIZED = 'org.apache.zookeeper.server.watch.WatchManagerOptimized';

describe.skipIf(lacksCommands('java', 'mvn'))('a correct ZooKeeper is valid', () => {
  test.each([
    [
      'tree',
      { settings: { 'DigestAuthenticationProvider.digestAlg': 'SHA-256', enableEagerACLCheck: 'true' } },
      'workload tree',
    ],
    ['tree', { jvmArgs: ['-Dzookeeper.DigestAuthenticationProvider.enabled=false'] }, 'digest logins are off'],
    ['watch', { settings: { watchManagerName: OPTIMIZED } }, 'persistent watches are off'],
    ['session', { settings: { extendedTypesEnabled: 'false' } }, 'TTL nodes are off'],
  ])('with %s under %j', async (workload, options, said) => {
    const { result } = await runTest({
      target,
      workload,
      nodes: 1,
      nemeses: ['none'],
      timeLimitMs: 3000,
      store: scratchFolder(),
      ...options,
    });
    expectValidButFor(['ZOOQUAKE-6', 'ZOOQUAKE-9'], result);
    expect(result.tested).toContain(said);
  });

  test('under --connect with skipACL, and the line says so', async () => {
    const running = await ensemble(
      1,
      { skipACL: 'yes' },
      await resolveTarget({ target: target, runtime: 'process', jvmArgs: [] }),
    );
    const { result } = await testAt(running.connectString, { workload: 'tree', timeLimitMs: 3000 });
    expectValid(result);
    expect(result.tested).toContain('ACLs are not enforced');
  });
});
