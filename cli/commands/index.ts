import type { Command } from 'commander';
import { registerBisect } from './bisect.js';
import { registerCampaign } from './campaign.js';
import { registerCheck } from './check.js';
import { registerDoctor } from './doctor.js';
import { registerExport } from './export.js';
import { registerHunt } from './hunt.js';
import { registerInspect } from './inspect.js';
import { registerList } from './list.js';
import { registerPrune } from './prune.js';
import { registerReport } from './report.js';
import { registerReproduce } from './reproduce.js';
import { registerServer } from './server.js';
import { registerShrink } from './shrink.js';
import { registerTest } from './test.js';

/** Each command declares its options, and imports what does the work only when it runs: start-up stays short. */
export const commands: ((program: Command) => void)[] = [
  registerTest,
  registerHunt,
  registerReproduce,
  registerBisect,
  registerShrink,
  registerInspect,
  registerServer,
  registerCampaign,
  registerReport,
  registerPrune,
  registerCheck,
  registerExport,
  registerList,
  registerDoctor,
];
