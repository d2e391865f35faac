// Which of the files in a run's folder zooquake made, so that `prune` deletes no others.
import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { RUN_FILES } from '../history/run-files.js';
import { LIVE_MARK } from './live-mark.js';
import { attempt, readJson, writeJson } from './store.js';

const LIST = 'files.json';
const EVERY_RUN_HAS = new Set<string>([...Object.values(RUN_FILES), LIVE_MARK, LIST]);

/** For a run with no list, because it was killed or is older: what ZooKeeper, our server and the shim write. */
const USUAL_NODE_FILE =
  /^nodes\/n\d+\/(zoo\.cfg(\.bak|\.dynamic\.\w+)?|server\.log|log4j\.properties|logback\.xml|(key|trust)Store\.pem|jaas\.conf|\.shim\/.*|data\/(version-2\/)?(myid|syncedLog|updatingEpoch|(accepted|current)Epoch|(log|snapshot)\.[\da-f]+(\.gz|\.snappy)?)(\.tmp)?)$/;

const COPY_FILE = /^program\/copy-\d+\.(log|\d+\.history)$/;

function filesIn(folder: string, below = folder): string[] {
  // Node's own recursion would follow links.
  return readdirSync(below, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesIn(folder, join(below, entry.name)) : relative(folder, join(below, entry.name)),
  );
}

/** Call it as the run ends: a server's files have whatever names it gives them. */
export function listOwnFiles(folder: string): void {
  writeJson(
    join(folder, LIST),
    filesIn(folder).filter((file) => file.startsWith(`${RUN_FILES.nodes}/`) || COPY_FILE.test(file)),
  );
}

/** A file that somebody else has put in the run's folder, if there is one. */
export function strangeFileIn(folder: string): string | undefined {
  const list = existsSync(join(folder, LIST)) ? attempt(() => readJson(join(folder, LIST), '')) : undefined;
  const listed = Array.isArray(list) ? new Set(list) : undefined;
  const isOwn = (file: string): boolean =>
    EVERY_RUN_HAS.has(file.replace(/\.\d+\.tmp$/, '')) ||
    (listed ? listed.has(file) : USUAL_NODE_FILE.test(file) || COPY_FILE.test(file));
  const isOwnFolder = (name: string): boolean =>
    name === RUN_FILES.nodes || RUN_FILES.programLog.startsWith(`${name}/`);
  return (
    readdirSync(folder).find((name) => !isOwn(name) && !isOwnFolder(name)) ??
    filesIn(folder).find((file) => !isOwn(file))
  );
}
