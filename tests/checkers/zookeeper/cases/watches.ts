/** Keeps the server's own events from the client while `act` runs. */
function silently(run, client, act) {
  client.dropsEvents = true;
  act();
  run.spread();
  client.dropsEvents = false;
}

export const watchCases = [
  {
    type: 'mistyped-watch-event',
    breach: 'a node that was deleted and made again gives NodeCreated after a reconnect',
    lookAlike: 'it gives NodeDataChanged',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x');
      run.drop(b);
      run.ask(a, 'delete', { path: '/x', version: -1 });
      run.create(a, '/x');
      run.spread();
      const tell = run.tell.bind(run);
      run.tell = (client, event, path) => tell(client, isFaulty ? 'NodeCreated' : event, path);
      run.move(b, 3);
    },
  },
  {
    type: 'missed-watch-event',
    breach: 'a reply shows the change before its event has come',
    lookAlike: "the watcher's replica has not applied the change",
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x');
      b.dropsEvents = isFaulty;
      run.set(a, '/x', 'new');
      if (isFaulty) run.spread();
      run.get(b, '/x');
    },
  },
  {
    type: 'missed-watch-event',
    breach: 'an exists watch on an absent node misses its creation',
    lookAlike: 'a getData of an absent node sets no watch',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/y', isFaulty ? 'exists' : 'getData');
      silently(run, b, () => run.create(a, '/y'));
      run.get(b, '/y');
    },
  },
  {
    type: 'missed-watch-event',
    breach: 'a persistent watch misses the second change',
    lookAlike: 'a plain watch fires once',
    story({ run, a, b }, isFaulty) {
      if (isFaulty) run.ask(b, 'addWatch', { path: '/x', recursive: false });
      else run.watch(b, '/x');
      run.set(a, '/x', 'one');
      run.spread();
      silently(run, b, () => run.set(a, '/x', 'two'));
      run.get(b, '/x');
    },
  },
  {
    type: 'missed-watch-event',
    breach: "a child watch misses an expiry's cleanup",
    lookAlike: "it stays silent at a change of a child's data",
    story({ run, a, b }, isFaulty) {
      const owner = run.open(3, 200);
      run.create(owner, '/x/child', 'ephemeral');
      run.spread();
      run.watch(b, '/x', 'getChildren');
      run.wait(300);
      silently(run, b, () => (isFaulty ? run.expire(owner) : run.set(a, '/x/child', 'new')));
      run.ask(b, 'getChildren', { path: '/x' });
    },
  },
  {
    type: 'missed-watch-event',
    breach: 'an exists watch that is set again misses a node made meanwhile',
    lookAlike: 'the node came and went meanwhile',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/y', 'exists');
      run.drop(b);
      run.create(a, '/y');
      if (!isFaulty) run.ask(a, 'delete', { path: '/y', version: -1 });
      run.spread();
      silently(run, b, () => run.move(b, 3));
      run.get(b, '/y');
    },
  },
  {
    type: 'missed-watch-event',
    breach: 'a data watch that is set again misses a change made meanwhile',
    lookAlike: 'a persistent watch does',
    story({ run, a, b }, isFaulty) {
      if (isFaulty) run.watch(b, '/x');
      else run.ask(b, 'addWatch', { path: '/x', recursive: false });
      run.drop(b);
      run.set(a, '/x', 'meanwhile');
      run.spread();
      silently(run, b, () => run.move(b, 3));
      run.get(b, '/x');
    },
  },
  {
    type: 'extra-watch-event',
    breach: 'a refused write fires a watch',
    lookAlike: 'an unanswered write that nobody reads fires it',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x');
      if (isFaulty) {
        run.ask(a, 'setData', { path: '/x', data: 'refused', version: 7 });
        run.tell(b, 'NodeDataChanged', '/x');
      } else run.commit(run.lose(a, 'setData', { path: '/x', data: 'unseen', version: -1 }));
      run.passBarrier(b);
    },
  },
  {
    type: 'extra-watch-event',
    breach: 'a watch that was set twice fires twice',
    lookAlike: 'it was set again between two writes of the same data',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x');
      run.watch(b, '/x', 'exists');
      run.set(a, '/x', 'same');
      run.spread();
      if (!isFaulty) run.watch(b, '/x');
      run.set(a, '/x', 'same');
      run.spread();
      if (isFaulty) run.tell(b, 'NodeDataChanged', '/x');
    },
  },
  {
    type: 'extra-watch-event',
    breach: 'an ephemeral node is said to be deleted while its session goes on writing',
    lookAlike: 'the session expired, and only the event shows it',
    story({ run, b }, isFaulty) {
      const owner = run.open(3, 200);
      run.create(owner, '/x/lock', 'ephemeral');
      run.spread();
      run.watch(b, '/x/lock');
      run.wait(300);
      if (isFaulty) run.tell(b, 'NodeDeleted', '/x/lock');
      else run.expire(owner);
      run.passBarrier(b);
      if (isFaulty) run.passBarrier(owner);
    },
  },
  {
    type: 'mistyped-watch-event',
    breach: 'a delete and a create give NodeDataChanged',
    lookAlike: 'they came while the client was away',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x');
      if (!isFaulty) run.drop(b);
      silently(run, b, () => {
        run.ask(a, 'delete', { path: '/x', version: -1 });
        run.create(a, '/x');
      });
      if (isFaulty) run.tell(b, 'NodeDataChanged', '/x');
      else run.move(b, 3);
    },
  },
  {
    type: 'mistyped-watch-event',
    breach: 'a new child gives NodeDataChanged',
    lookAlike: 'a delete gives one NodeDeleted for a data watch and a child watch',
    story({ run, a, b }, isFaulty) {
      run.watch(b, '/x', 'getChildren');
      if (isFaulty) {
        silently(run, b, () => run.create(a, '/x/child'));
        run.tell(b, 'NodeDataChanged', '/x');
      } else {
        run.watch(b, '/x');
        run.ask(a, 'delete', { path: '/x', version: -1 });
        run.passBarrier(b);
      }
    },
  },
  ...['they are of one multi', 'they make up for a time without a connection'].map((lookAlike, variant) => ({
    type: 'reordered-watch-event',
    breach: 'two events come against the order of their writes',
    lookAlike,
    story({ run, a, b }, isFaulty) {
      const steps = ['/x', '/'].map((path) => ({ f: 'setData', path, data: 'new', version: -1 }));
      const isAway = !isFaulty && variant === 1;
      for (const path of ['/', '/x']) run.watch(b, path);
      if (isAway) run.drop(b);
      silently(run, b, () => {
        if (isFaulty || isAway) for (const { path } of steps) run.set(a, path, 'new');
        else run.ask(a, 'multi', { steps });
      });
      if (isAway) run.move(b, 3);
      else for (const path of ['/', '/x']) run.tell(b, 'NodeDataChanged', path);
    },
  })),
];
