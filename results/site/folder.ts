// The site's folder. It is also the memory of earlier nights, whose stores are long gone.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../history/input-error.js';
import { RECORDS_FOLDER, readRecords, type ShardRecord } from '../campaigns/record.js';
import { makeFolder, readJson, writeAtomically, writeJson } from '../store.js';
import { NIGHTS_FOLDER, REPORTS_FOLDER } from './addresses.js';

const SITE_FORMAT = 1;
const MARK = 'zooquake-site.json';

function refuseForeign(site: string): void {
  const mark = join(site, MARK);
  if (existsSync(mark)) {
    const { format = 0 } = (readJson(mark, 'Restore the file from a copy.') ?? {}) as { format?: number };
    if (format <= SITE_FORMAT) return;
    throw new InputError(`${site} has format ${format}, from a newer zooquake.`, 'Upgrade zooquake.');
  }
  const foreign = readdirSync(site).find((name) => !name.startsWith('.'));
  if (foreign) {
    throw new InputError(`${site} holds ${foreign}, and is not a site of zooquake's.`, 'Give a new or empty folder.');
  }
}

/** Makes the folder ours, and gives the records that it has. */
export function openSite(site: string): ShardRecord[] {
  makeFolder(site);
  refuseForeign(site);
  writeJson(join(site, MARK), { format: SITE_FORMAT });
  // GitHub Pages would otherwise pass the files through Jekyll.
  writeAtomically(join(site, '.nojekyll'), '');
  for (const folder of [RECORDS_FOLDER, NIGHTS_FOLDER, REPORTS_FOLDER]) makeFolder(join(site, folder));
  return readRecords(site).map((record) => {
    // Going on without it would remove its night's reports.
    if (record instanceof InputError) throw record;
    return record;
  });
}
