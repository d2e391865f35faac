import { NONE } from './column.js';
import type { Dependencies } from './dependencies.js';
import { Edge } from './graph.js';

/** The longest read of a list is the order of its versions, and an append that nobody read comes after all of it. */
export function addListDependencies(dependencies: Dependencies): void {
  const { history } = dependencies;
  for (const key of history.keys) {
    let last = key.initial;
    const overwrite = (version: number): void => {
      if (last !== key.initial) dependencies.addOverwrite(history.write.at(last), history.write.at(version), Edge.ww);
    };
    for (const version of key.order) {
      if (!dependencies.isCommitted(version)) continue;
      overwrite(version);
      // Where reads disagree, the absence of an element no longer shows that it came later.
      if (!key.disordered) dependencies.addMisses(last, history.write.at(version), Edge.rw);
      last = version;
    }
    if (key.disordered) continue;
    const unread: number[] = [];
    for (const version of key.versions.values()) {
      if (history.position.at(version) === NONE && dependencies.isInstalled(version)) unread.push(version);
    }
    unread.forEach(overwrite);
    dependencies.addMissesOfAll(last, unread);
  }
}
