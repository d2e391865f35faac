// Fails when a folder imports from one that stands above it.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const harnessAndBelow = ['harness', 'protocol', 'history'];
const mayImport = {
  protocol: [],
  history: [],
  checkers: ['history'],
  harness: ['protocol', 'history'],
  workloads: harnessAndBelow,
  nemesis: harnessAndBelow,
  scenarios: harnessAndBelow,
  results: ['history'],
  server: ['protocol'],
  simulation: [...harnessAndBelow, 'server'],
};
mayImport.runs = Object.keys(mayImport);
mayImport.cli = Object.keys(mayImport);
mayImport.tests = [...Object.keys(mayImport), 'index.js', 'dist'];
mayImport.bench = ['dist', 'tests'];

for (const folder of readdirSync('.').filter((name) => name in mayImport)) {
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => /\.(tsx?|js)$/.test(name))) {
    const file = join(folder, name);
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:from |import\(?\s*)'(\.[^']*)'/g)) {
      const [imported] = join(dirname(file), specifier).split(sep);
      if (imported === folder || mayImport[folder].includes(imported)) continue;
      console.error(`${file}: ${folder}/ may not import ${specifier}`);
      process.exitCode = 1;
    }
  }
}
