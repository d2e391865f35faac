import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';
import { describe, expect, test } from 'vitest';
import { PATIENT_SETTINGS } from '../../scenarios/support/staging.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

describe.skipIf(lacksCommands('java', 'mvn'))('the recording client, on a real server', () => {
  test('agrees with an independent client, and records what it was told', () =>
    onStage({ nodes: 1 }, async (stage, { events }) => {
      await stage.form();
      const client = await stage.session(1);
      await stage.must(client.create('/a', 'ünï', 'ephemeral'));
      const ours = await stage.must(client.getData('/a'));

      const { host, port } = await stage.cluster.net.address('client', 1, 'client');
      const other = zookeeper.createClient(`${host}:${port}`);
      other.connect();
      const stat = await promisify(other.exists.bind(other))('/zooquake/a');
      const data = await promisify(other.getData.bind(other))('/zooquake/a');
      other.close();
      const id = (long) => `0x${long.readBigUInt64BE().toString(16)}`;
      expect(ours.value).toMatchObject({
        data: data.toString(),
        stat: { czxid: id(stat.czxid), ephemeralOwner: id(stat.ephemeralOwner), dataLength: stat.dataLength },
      });
      expect(ours.value.stat.ephemeralOwner).toBe(client.session.id);

      const steps = [
        { f: 'check', path: '/a', version: 0 },
        { f: 'setData', path: '/a', data: 'x', version: 7 },
        { f: 'delete', path: '/a', version: -1 },
      ];
      expect(await client.send('multi', { steps })).toMatchObject({ type: 'fail', error: 'BadVersion', culprit: 1 });
      const [invocation, completion] = events.filter(({ f }) => f === 'multi');
      expect(completion).toMatchObject({ call: invocation.index, session: client.session.id, node: 1, xid: 3 });
      expect(completion.zxid).toMatch(/^0x[0-9a-f]+$/);

      // A write whose reply is kept back is unknown, ends the connection, and is not sent again.
      const replies = stage.links.hold({ type: 'REPLY', operation: 'setData' });
      const lost = await client.send('setData', { path: '/a', data: 'once', version: -1 }, { patienceMs: 200 });
      expect(lost).toMatchObject({ type: 'info', error: 'Timeout' });
      await replies.struck;
      expect(await client.getData('/a')).toMatchObject({ type: 'fail', error: 'NotSent' });
      replies.lift();
      await stage.must(client.resume(1));
      await client.barrier();
      expect((await client.getData('/a')).value).toMatchObject({ data: 'once', stat: { version: 1 } });

      // Watches are set again before anything else, so the event comes before the reply that shows the change.
      await client.getData('/a', true);
      client.disconnect();
      await (await stage.session(1)).setData('/a', 'changed');
      await client.resume(1);
      await client.getData('/a');
      const arrivals = events.filter(({ type, f }) => f === 'watch' || type === 'ok').map(({ f }) => f);
      expect(arrivals.slice(-4)).toEqual(['connect', 'watch', 'setWatches', 'getData']);

      // Pings keep an idle session alive, and an abandoned one expires.
      const idle = await stage.session(1, { timeoutMs: 3000 });
      await idle.create('/idle', '', 'ephemeral');
      const gone = await stage.session(1, { timeoutMs: 3400 });
      await gone.create('/gone', '', 'ephemeral');
      gone.disconnect();
      await stage.until(async () => (await client.getData('/gone')).error === 'NoNode');
      expect((await client.getChildren('/')).value.children).toEqual(['a', 'idle']);
      expect(await gone.resume(1)).toMatchObject({ type: 'fail', error: 'SessionExpired' });
    }));

  test("does not take the commit of an earlier connection's write for the answer to a new one", () =>
    onStage({ nodes: 5, settings: PATIENT_SETTINGS }, async (stage) => {
      const { leader, followers } = await stage.form();
      const [first, second, ...others] = followers;
      const client = await stage.session(first);
      const proposals = stage.links.watch({ from: leader, to: first, type: 'PROPOSAL', operation: 'create' });
      const acks = stage.links.hold({ from: [first, ...others], to: leader, type: 'ACK' });
      void client.create('/first');
      await proposals.first();
      await stage.must(client.resume(second));
      const created = client.create('/second');
      await stage.until(() => proposals.seen.length === 2);
      acks.lift();
      expect((await created).value.created).toBe('/second');
    }));
});
