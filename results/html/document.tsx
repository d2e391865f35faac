import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { ComponentChildren } from 'preact';
import { render } from 'preact-render-to-string';

/** A file that the build bundled from `results/browser/`. */
function asset(name: string): string {
  return readFileSync(createRequire(import.meta.url).resolve(`#assets/${name}`), 'utf8');
}

/** A whole page, with its styles and script inside it. Its policy lets it load nothing, and run only that script. */
export function renderDocument(
  title: string,
  body: ComponentChildren,
  { script: scriptName, feed }: { script?: string; feed?: string } = {},
): string {
  const script = scriptName && asset(scriptName);
  const scripts = script ? `'sha256-${createHash('sha256').update(script).digest('base64')}'` : "'none'";
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src ${scripts}`;
  return `<!doctype html>\n${render(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="generator" content="zooquake" />
        <title>{title}</title>
        <link rel="icon" href="data:," />
        {feed && <link rel="alternate" type="application/atom+xml" title="News" href={feed} />}
        <style dangerouslySetInnerHTML={{ __html: asset('page.css') }} />
      </head>
      <body>
        <main>{body}</main>
        {script && <script type="module" dangerouslySetInnerHTML={{ __html: script }} />}
      </body>
    </html>,
  )}\n`;
}
