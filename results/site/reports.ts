// The site's copies of reports. Each gets a banner, with what only the site knows of its run.
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../history/input-error.js';
import { digestOf } from '../campaigns/record.js';
import { withoutHome } from '../home-paths.js';
import { writeAtomically } from '../store.js';
import { REPORT_NAME, REPORTS_FOLDER } from './addresses.js';

/** Only the styles come before the banner. */
const HEAD_BYTES = 65_536;
const BANNER = /<main>(?:<!--site \w+-->.*?<!--\/site-->)?/s;
/** Reports that an older zooquake made quote logs with their home paths. */
const QUOTED_LOG = /(?<=<pre class="log">)[^<]*/g;

function headOf(file: string): string {
  const head = Buffer.alloc(HEAD_BYTES);
  const descriptor = openSync(file, 'r');
  try {
    return head.toString('latin1', 0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}

function copyWithBanner(source: string, file: string, banner: string): void {
  const mark = `<!--site ${digestOf(banner)}-->`;
  let html: string;
  try {
    if (source === file && headOf(file).includes(mark)) return;
    html = readFileSync(source, 'utf8');
  } catch (error) {
    throw new InputError(`Cannot read ${source}: ${(error as Error).message}`, 'Check the permissions.');
  }
  const page = html.replace(BANNER, () => `<main>${mark}${banner}<!--/site-->`);
  writeAtomically(file, page.replace(QUOTED_LOG, withoutHome));
}

/** Leaves the site with those of the wanted reports that it or `sources` has, and gives their names. */
export function keepReports(site: string, banners: Map<string, string>, sources: Map<string, string>): Set<string> {
  const folder = join(site, REPORTS_FOLDER);
  const present = (): string[] => readdirSync(folder).filter((name) => REPORT_NAME.test(name));
  for (const name of present()) if (!banners.has(name)) rmSync(join(folder, name));
  for (const [name, banner] of banners) {
    const file = join(folder, name);
    const source = [sources.get(name) ?? file, file].find((each) => existsSync(each));
    if (source) copyWithBanner(source, file, banner);
  }
  return new Set(present());
}
