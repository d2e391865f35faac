import type { Arguments, Outcome, RequestName, WatchedPaths } from '../history/requests.js';
import { KINDS_OF } from '../history/requests.js';
import type { WatchEvent } from './connection.js';

/** The watches that a session has set and that have not fired, so that it can set them again on a new connection. */
export class Watches {
  private readonly paths: Record<keyof WatchedPaths, Set<string>> = {
    data: new Set(),
    exist: new Set(),
    child: new Set(),
    persistent: new Set(),
    recursive: new Set(),
  };

  answered(f: RequestName, outcome: Outcome<RequestName>): void {
    const { path, watch, recursive, type } = outcome.value as Arguments<'exists'> &
      Arguments<'addWatch'> &
      Arguments<'removeWatches'>;
    if (outcome.type === 'ok') {
      if (f === 'removeWatches') for (const kind of KINDS_OF[type]) this.paths[kind].delete(path);
      else if (f === 'addWatch') this.paths[recursive ? 'recursive' : 'persistent'].add(path);
      else if (watch) this.paths[f === 'getChildren' ? 'child' : 'data'].add(path);
    } else if (watch && f === 'exists' && outcome.error === 'NoNode') this.paths.exist.add(path);
  }

  fired({ event, path }: WatchEvent): void {
    if (event === 'NodeChildrenChanged' || event === 'NodeDeleted') this.paths.child.delete(path);
    if (event === 'NodeChildrenChanged') return;
    this.paths.data.delete(path);
    this.paths.exist.delete(path);
  }

  /** Undefined if there are none. */
  list(): WatchedPaths | undefined {
    if (Object.values(this.paths).every((paths) => paths.size === 0)) return undefined;
    const { data, exist, child, persistent, recursive } = this.paths;
    return {
      data: [...data],
      exist: [...exist],
      child: [...child],
      persistent: [...persistent],
      recursive: [...recursive],
    };
  }
}
