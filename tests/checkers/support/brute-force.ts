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

/** Whether the committed transactions, with any of the indeterminate ones, can run one at a time. */
export function isSerializable(calls, mustPrecede) {
  const run = (store, { type, input, value }) => {
    const after = new Map(store);
    for (const [f, key, content] of type === 'ok' ? value : input) {
      if (f === 'w') after.set(key, content);
      else if (f === 'append') after.set(key, [...(after.get(key) ?? []), content]);
      else if (type === 'ok' && String(after.get(key) ?? '') !== String(content ?? '')) return undefined;
    }
    return after;
  };
  const search = (store, left) =>
    left.every(({ type }) => type === 'info') ||
    left.some((call) => {
      if (left.some((other) => other.type === 'ok' && other.completed < call.invoked && mustPrecede(other, call)))
        return false;
      const after = run(store, call);
      return (
        after &&
        search(
          after,
          left.filter((other) => other !== call),
        )
      );
    });
  return search(
    new Map(),
    calls.filter(({ type }) => type !== 'fail'),
  );
}
