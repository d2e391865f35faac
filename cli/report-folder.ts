import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { makeFolders } from '../history/make-folders.js';
import { plain } from './output.js';

/** For reports that have no run folder to go to. It is made when the first needs it, and none ever replaces a file. */
export class ReportFolder {
  constructor(private folder: string | undefined) {}

  /** Gives the report's path. A verdict stands even if its report cannot be written. */
  write(subject: string, page: string): string | undefined {
    try {
      this.folder ??= mkdtempSync(join(tmpdir(), 'zooquake-check-'));
      makeFolders(this.folder);
      const stem = join(this.folder, basename(resolve(subject)).slice(0, 60));
      let report = `${stem}.html`;
      for (let copy = 2; existsSync(report); copy++) report = `${stem}-${copy}.html`;
      writeFileSync(report, page, { flag: 'wx' });
      return report;
    } catch (error) {
      console.error(`warning: cannot write the report: ${plain((error as Error).message)}`);
      return undefined;
    }
  }
}
