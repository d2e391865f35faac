// Bundles the scripts and the styles that HTML pages carry inside them.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

const common = { outdir: 'dist/assets', bundle: true, minify: true, format: 'esm' };

await build({ ...common, entryPoints: ['results/browser/overdue.ts'] });
await build({
  ...common,
  entryPoints: ['results/browser/timeline.ts', 'results/browser/page.css'],
  banner: { js: `/*! Includes uPlot.\n${readFileSync('node_modules/uplot/LICENSE', 'utf8')}*/` },
});
