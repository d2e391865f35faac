// Fails when a folder imports from one that stands above it, when the core speaks of ZooKeeper, or when the files of
// the server's core form a circle.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const core = ['history', 'harness'];
const zookeeperHistory = ['history', 'systems/zookeeper/history'];
const acting = [...core, 'protocol', 'systems/zookeeper'];
// The longest name that fits a file decides.
const mayImport = {
  protocol: [],
  history: [],
  harness: ['history'],
  runtimes: core,
  checkers: ['history'],
  'checkers/run': ['history', 'checkers', 'systems/zookeeper/history/notes'],
  'checkers/zookeeper': [...zookeeperHistory, 'checkers'],
  'checkers/workloads': [...zookeeperHistory, 'checkers'],
  results: zookeeperHistory,
  server: ['protocol'],
  nemesis: core,
  'nemesis/index': ['harness', 'nemesis'],
  'nemesis/zookeeper': [...acting, 'nemesis'],
  workloads: acting,
  scenarios: [...acting, 'checkers', 'nemesis/zookeeper', 'systems/opensaf'],
  simulation: [...core, 'runtimes', 'protocol', 'server'],
  'systems/opensaf': [...core, 'runtimes', 'checkers', 'nemesis'],
  'systems/zookeeper/history': core,
  'systems/zookeeper': [...acting, 'runtimes', 'checkers', 'server'],
};
mayImport.runs = Object.keys(mayImport);
mayImport.tools = Object.keys(mayImport);
mayImport.cli = Object.keys(mayImport);
mayImport.tests = [...Object.keys(mayImport), 'index', 'dist', 'examples'];
mayImport.bench = ['dist', 'tests'];

const isIn = (path, folder) => path.startsWith(`${folder}/`) || path.startsWith(`${folder}.`);
const complain = (text) => {
  console.error(text);
  process.exitCode = 1;
};

const imports = new Map();
for (const top of new Set(Object.keys(mayImport).map((name) => name.split('/')[0]))) {
  for (const name of readdirSync(top, { recursive: true }).filter((name) => /\.(tsx?|js|[ch])$/.test(name))) {
    const file = join(top, name);
    const text = readFileSync(file, 'utf8');
    const word = [...core, 'runtimes'].includes(top) && /zxid|znode|zoo\.cfg/i.exec(text);
    if (word) complain(`${file}: ${top}/ knows no system, and may not speak of ${word[0]}`);
    const [folder] = Object.keys(mayImport)
      .filter((each) => isIn(file, each))
      .sort((a, b) => b.length - a.length);
    const paths = [...text.matchAll(/(?:from |import\(?\s*)'(\.[^']*)'/g)].map(([, to]) => join(dirname(file), to));
    imports.set(file.replace(/\.ts$/, '.js'), paths);
    for (const path of paths) {
      if (![folder, ...mayImport[folder]].some((each) => isIn(path, each))) complain(`${file} may not import ${path}`);
    }
  }
}

// The linter finds circles of values. This finds those of types too.
const cleared = new Set();
function findCircle(file, trail) {
  if (trail.includes(file)) complain(`A circle of imports: ${[...trail.slice(trail.indexOf(file)), file].join(' > ')}`);
  else if (!cleared.has(file)) for (const path of imports.get(file) ?? []) findCircle(path, [...trail, file]);
  cleared.add(file);
}
findCircle('server/core/server.js', []);
