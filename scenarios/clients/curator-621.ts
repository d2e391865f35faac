import { notesOf } from '../../history/history.js';
import { LEARNING_MS } from '../../systems/zookeeper/history/library-notes.js';
import { PATHS } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';
import { kindsHeld, statusesBefore, statusesOf } from './trace.js';

export default defineScenario({
  id: 'CURATOR-621',
  title: 'A writer gets the read-write lock while a downgraded holder still reads',
  link: 'https://issues.apache.org/jira/browse/CURATOR-621',
  account:
    'The holder of the write lock gets the read lock at once, but its new znode goes to the end of the queue. When ' +
    'it releases the write lock, a writer that was already waiting is first in line, and takes the lock beside it.',
  anomaly: 'two-holders',
  ...ofLibrary('curator@5.4.0', 'curator@5.5.0'),

  explains(finding, { history }) {
    const [path = ''] = finding.paths ?? [];
    const statuses = finding.type === 'two-holders' ? statusesOf(history, finding) : [];
    const reader = statuses.find((status) => kindsHeld(status, path).join() === 'read');
    if (!reader) return false;
    const downgrade = notesOf(history, 'downgrade').findLast(
      ({ index, value }) => index < reader.index && value.copy === reader.value.copy && value.path === path,
    );
    if (!downgrade) return false;
    // It still reads under the lock that it got then.
    return statusesBefore(history, reader)
      .filter(({ value }) => value.session && value.askedAt > downgrade.time)
      .every((status) => status.value.session === reader.value.session && kindsHeld(status, path).includes('read'));
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    const [holder, writer] = await Promise.all([clients.join(), clients.join()]);
    const writeLock = await stage.step('one takes the write lock', () => clients.takes(holder, 'write'));
    const waiting = writer.acquire(PATHS.readWrite, 'write');
    await stage.step('a second writer waits', () => clients.queued(2));
    await stage.step('the first downgrades to the read lock', async () => {
      await clients.takes(holder, 'read');
      await holder.release(writeLock);
    });
    await stage.attempt('the second writer gets the lock', 1000, () => waiting);
    await stage.allow(2 * LEARNING_MS);
  },
});
