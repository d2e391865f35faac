// `node main.js zoo.cfg DEFECT`: the only way to run a server with a defect as a process. The harness launches it.
import { runServerOrExit } from '../run.js';
import { partsWith } from './index.js';

const [configFile = 'zoo.cfg', defect = ''] = process.argv.slice(2);
await runServerOrExit(configFile, partsWith(defect));
