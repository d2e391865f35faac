/** Linearizability straight from its definition: tries every order, with no cache and no pruning. */
export function isLinearizable(model, operations) {
  const search = (state, left) => {
    if (left.every(({ type }) => type === 'info')) return true;
    return left.some((operation) => {
      if (left.some((other) => other.type !== 'info' && other.completed < operation.invoked)) return false;
      const isRefusal = operation.type === 'fail';
      if (isRefusal && !model.refuses(state, operation.action)) return false;
      const after = isRefusal ? state : model.step(state, operation.action);
      return (
        after !== undefined &&
        search(
          after,
          left.filter((other) => other !== operation),
        )
      );
    });
  };
  return search(
    model.initial,
    operations.filter(({ type }) => type !== 'fail' || model.refuses),
  );
}

/** The store after a transaction that reads from `snapshot`, or undefined if it would have read something else. */
function commit(store, snapshot, { type, input, value }) {
  const view = new Map(snapshot);
  const after = new Map(store);
  for (const [f, key, content] of type === 'ok' ? value : input) {
    if (f === 'r') {
      if (type === 'ok' && String(view.get(key)?.content ?? '') !== String(content ?? '')) return undefined;
      continue;
    }
    // The first committer wins. Each write makes a new object, so that this sees it.
    if (store.get(key) !== snapshot.get(key)) return undefined;
    view.set(key, { content: f === 'w' ? content : [...(view.get(key)?.content ?? []), content] });
    after.set(key, view.get(key));
  }
  return after;
}

/**
 * Whether the committed transactions, with any of the indeterminate ones, can commit one at a time. Each reads the
 * latest state or, with `snapshots`, any earlier one that holds all that must precede it.
 */
export function hasCommitOrder(calls, mustPrecede, snapshots) {
  const precedes = (a, b) => a.type === 'ok' && a.completed < b.invoked && mustPrecede(a, b);
  const search = (stores, done, left) =>
    left.every(({ type }) => type === 'info') ||
    left.some((call) => {
      if (left.some((other) => precedes(other, call))) return false;
      const oldest = snapshots ? done.findLastIndex((other) => precedes(other, call)) + 1 : done.length;
      const rest = left.filter((other) => other !== call);
      return stores.slice(oldest).some((snapshot) => {
        const after = commit(stores.at(-1), snapshot, call);
        return after && search([...stores, after], [...done, call], rest);
      });
    });
  const possible = calls.filter(({ type }) => type !== 'fail');
  return search([new Map()], [], possible);
}
