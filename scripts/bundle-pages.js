// Bundles the script and the styles that every HTML page carries inside it.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: ['results/browser/timeline.ts', 'results/browser/page.css'],
  outdir: 'dist/assets',
  bundle: true,
  minify: true,
  format: 'esm',
  banner: { js: `/*! Includes uPlot.\n${readFileSync('node_modules/uplot/LICENSE', 'utf8')}*/` },
});
