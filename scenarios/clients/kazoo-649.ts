import { notesOf } from '../../history/history.js';
import { PATHS } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';

export default defineScenario({
  id: 'KAZOO-649',
  title: 'A reader and a later writer wait for each other for ever',
  link: 'https://github.com/python-zk/kazoo/issues/649',
  account:
    'A reader looks for its predecessor among the writers, and stops when it meets its own znode, which is not ' +
    'among them. So it waits for the last writer in the queue, who is behind it and waits for the reader.',
  anomaly: 'stuck-waiter',
  ...ofLibrary('kazoo@2.8.0', 'kazoo@2.9.0'),
  cameIn: ['2.8.0'],

  explains({ type, paths: [lock] = [] }, { history }) {
    const znodes = notesOf(history, 'lock-znodes').at(-1)?.value.znodes ?? [];
    const [first, ...rest] = znodes
      .filter(({ path }) => path.startsWith(`${lock}/`))
      .toSorted((a, b) => Number(a.path.slice(-10)) - Number(b.path.slice(-10)));
    const status = notesOf(history, 'contender').findLast(({ value }) => value.session === first?.owner);
    // A reader waits at the head of the queue, with a writer behind it.
    const waits = status?.value.wants.some(({ path, kind }) => path === lock && kind === 'read') ?? false;
    return (
      type === 'stuck-waiter' &&
      waits &&
      !!first?.path.includes('__rlock__') &&
      rest.some(({ path }) => path.includes('__lock__'))
    );
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    const [holder, reader, writer] = await Promise.all([clients.join(), clients.join(), clients.join()]);
    const lock = await stage.step('one takes the write lock', () => clients.takes(holder, 'write'));
    void reader.acquire(PATHS.readWrite, 'read');
    await stage.step('a reader waits', () => clients.queued(2));
    void writer.acquire(PATHS.readWrite, 'write');
    await stage.step('a writer waits behind it', () => clients.queued(3));
    await stage.step('the holder lets go', () => holder.release(lock));
  },
});
